"""Running a test as a coroutine."""

import asyncio
import functools

import amqfast
from tests.support.messages import PATIENCE, left_in


def in_a_loop(test):
    """Run a coroutine test, and fail it if it leaves a task or the loop has to report anything."""

    @functools.wraps(test)
    def run(**fixtures):
        reported = []
        with asyncio.Runner() as runner:
            runner.get_loop().set_exception_handler(lambda loop, context: reported.append(context))
            runner.run(asyncio.wait_for(test(**fixtures), 2 * PATIENCE))
            assert not asyncio.all_tasks(runner.get_loop())
        assert not reported

    return run


async def left(url, queue):
    def consume():
        with amqfast.connect(url) as conn:
            return left_in(conn, queue)

    return await asyncio.to_thread(consume)
