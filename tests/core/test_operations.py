import pytest

import amqfast
from amqfast._core.operations import Completion, Operation
from tests.core.rig import Rig


async def add_one(completion):
    return await completion + 1


def test_an_operation_resumes_with_the_first_result():
    completion = Completion()
    outer = Operation(add_one(Operation(add_one(completion))))
    assert not outer.done
    completion.succeed(1)
    completion.fail(amqfast.Error())
    assert (completion.result(), outer.result()) == (1, 3)


def test_an_interrupt_ends_the_wait_and_not_what_was_awaited():
    completion, error = Completion(), amqfast.Timeout()
    inner = Operation(add_one(completion))
    outer = Operation(add_one(inner))
    outer.interrupt(error)
    assert (outer.error, inner.waiters) == (error, [])
    completion.succeed(1)
    assert inner.result() == 2


def test_ctrl_c_goes_to_the_thread_and_not_to_the_operation():
    async def interrupted():
        await completion
        raise KeyboardInterrupt

    completion = Completion()
    operation = Operation(interrupted())
    with pytest.raises(KeyboardInterrupt):
        completion.succeed(None)
    assert isinstance(operation.error, amqfast.Error)


def test_a_wait_that_runs_out_names_the_broker():
    rig, never = Rig().connect(), Completion()
    operation = Operation(rig.engine.within(2, never))
    rig.wait(1.9)
    assert not operation.done
    rig.wait(0.2)
    assert "a:1 didn't answer in 2 s" in str(operation.error)
    assert not never.waiters


def test_a_sleep_ends_with_the_connection():
    rig = Rig().connect()
    short, long = Operation(rig.engine.sleep(1)), Operation(rig.engine.sleep(9))
    rig.wait(1)
    assert (short.done, long.done) == (True, False)
    rig.engine.end(None)
    assert isinstance(long.error, amqfast.Closed)
