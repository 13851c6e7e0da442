"""Tasks that fail or are cancelled lose nothing in the default mode."""

import asyncio
from contextlib import asynccontextmanager, suppress

import pytest

from amqfast import aio
from tests.aio.looping import in_a_loop, left
from tests.support.messages import AT_ONCE, PATIENCE, bodies, numbers


@asynccontextmanager
async def filled(url, queue, count):
    async with aio.connect(url) as conn, conn.session() as session:
        await (await session.producer(queue)).send_many(numbers(count))
        yield session


@pytest.mark.parametrize("ending", ["raises", "cancelled", "told to stop"])
@in_a_loop
async def test_a_clean_close_spares_a_failed_workers_message(url, name, ending):
    async def work():
        async for _ in consumer:
            working.set()
            if ending == "raises":
                raise RuntimeError
            await asyncio.Event().wait()

    working = asyncio.Event()
    async with filled(url, name, 1) as session:
        consumer = await session.consumer(name)
        worker = asyncio.create_task(work())
        await working.wait()
        worker.cancel()
        if ending != "told to stop":
            await asyncio.gather(worker, return_exceptions=True)
    assert bodies(await left(url, name)) == ["0"]


@in_a_loop
async def test_wait_for_does_not_hide_who_has_a_message(url, name):
    async def work():
        await asyncio.wait_for(consumer.receive(), PATIENCE)
        working.set()
        await asyncio.Event().wait()

    working = asyncio.Event()
    async with filled(url, name, 2) as session:
        consumer = await session.consumer(name)
        worker = asyncio.create_task(work())
        await working.wait()
        assert (await asyncio.wait_for(consumer.receive(), PATIENCE)).body == "1"
        worker.cancel()
    assert bodies(await left(url, name)) == ["0"]


@in_a_loop
async def test_a_waiting_worker_gets_what_another_failed_on(url, name):
    async def work():
        await consumer.receive()
        working.set()
        await asyncio.sleep(0.05)
        raise RuntimeError

    working = asyncio.Event()
    async with filled(url, name, 1) as session:
        consumer = await session.consumer(name, prefetch=1, redelivery=AT_ONCE)
        worker = asyncio.create_task(work())
        await working.wait()
        again = await consumer.receive(PATIENCE)
        assert (again.body, again.redelivered, worker.done()) == ("0", True, True)
    assert await left(url, name) == []


@in_a_loop
async def test_a_listener_outlives_its_failed_task_group(url, name):
    async def fail():
        await asyncio.sleep(0)
        raise RuntimeError

    async def listener(message):
        if message.body == "0" and not message.redelivered:
            async with asyncio.TaskGroup() as group:
                group.create_task(fail())
        handled.put_nowait(message.body)

    handled = asyncio.Queue()
    async with filled(url, name, 2) as session:
        await session.consumer(name, listener=listener, redelivery=AT_ONCE)
        assert [await handled.get() for _ in range(2)] == numbers(2)


@in_a_loop
async def test_a_close_that_a_listener_leaves_to_a_task_waits_for_its_outcome(url, name):
    async def listener(message):
        await asyncio.create_task(consumer.close())
        closed.set()
        raise RuntimeError

    closed = asyncio.Event()
    async with filled(url, name, 1) as session:
        consumer = await session.consumer(name, listener=listener)
        await closed.wait()
    assert bodies(await left(url, name)) == ["0"]


@in_a_loop
async def test_a_loop_keeps_its_browser_open(url, name):
    async with filled(url, name, 300) as session:
        seen = []
        async for message in await session.browse(name):
            seen.append(message)
            await asyncio.sleep(0)
        assert bodies(seen) == numbers(300)


@in_a_loop
async def test_a_consumer_must_be_opened_before_a_loop(url, name):
    async with filled(url, name, 1) as session:
        with pytest.raises(TypeError, match="async with"):
            await anext(aiter(session.consumer(name)))
    assert [message.redelivered for message in await left(url, name)] == [False]


@in_a_loop
async def test_a_failing_worker_loses_nothing_to_the_others(url, name):
    handled = []

    async def work(consumer):
        async for message in consumer:
            if message.body == "0" and not message.redelivered:
                await others_went_on.wait()
                raise RuntimeError("failed")
            handled.append(message.body)
            if len(handled) == 9:
                others_went_on.set()
            elif len(handled) == 10:
                await consumer.close()

    others_went_on = asyncio.Event()
    async with aio.connect(url) as conn, conn.session() as session:
        producer = await session.producer(name)
        await producer.send_many(numbers(10))
        consumer = await session.consumer(name, prefetch=1, redelivery=AT_ONCE)
        failing, other = (asyncio.create_task(work(consumer)) for _ in range(2))
        with pytest.raises(RuntimeError):
            await failing
        other.cancel()
        with suppress(asyncio.CancelledError):
            await other
        await work(consumer)
    assert handled == [*numbers(10)[1:], "0"]
    assert await left(url, name) == []
