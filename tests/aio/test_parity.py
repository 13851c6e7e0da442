"""The two fronts have the same public names and arguments."""

import inspect

import pytest

import amqfast
import amqfast.aio

CLASSES = ["Browser", "Connection", "Consumer", "Producer", "Session"]
CLASSES += ["Advisories", "Management", "Presence", "Topology"]
NEVER_WAIT = {"management", "snapshot"}


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, each.default) for each in parameters]


def test_the_same_names():
    assert set(amqfast.aio.__all__) - set(amqfast.__all__) == {"Opening"}
    assert {*CLASSES, "connect"} <= set(amqfast.aio.__all__)
    assert arguments(amqfast.aio.connect) == arguments(amqfast.connect)


@pytest.mark.parametrize("class_name", CLASSES)
def test_the_same_members(class_name):
    blocking, aio = getattr(amqfast, class_name), getattr(amqfast.aio, class_name)
    assert public(aio) == public(blocking)
    for name in public(blocking):
        plain, awaited = getattr(blocking, name), getattr(aio, name)
        assert plain.__doc__, name
        assert awaited.__doc__, name
        if inspect.isfunction(plain):
            assert arguments(awaited) == arguments(plain), name
            returned = str(inspect.signature(awaited).return_annotation)
            opens = "Opening" in returned or "Coroutine" in returned
            assert inspect.iscoroutinefunction(awaited) or opens or name in NEVER_WAIT, name
