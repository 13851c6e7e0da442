"""Whatever the codec allocates, it frees: on success and on each kind of failure."""

import gc
import sys
import tracemalloc
from contextlib import suppress

import pytest

from amqfast.destinations import Queue
from amqfast.errors import InvalidMessage, ProtocolError
from tests.wire.samples import (
    SETTINGS,
    VALUES,
    Link,
    advisories,
    dispatch,
    every_command,
    framed,
    message,
)

COMMANDS = [*every_command(), *advisories(20), dispatch(message(bytes(300_000)))]


def work(setting):
    link = Link(setting, cache_size=20)
    for command in COMMANDS:
        link.carry(command)
        received = link.deliver(VALUES, VALUES, compress=True, data_structure=command)
        repr((received.unpack(), received.data_structure, received.body, received.properties))
        with suppress(InvalidMessage):
            link.encode(message(data_structure=command, cluster=[1]))
        with suppress(InvalidMessage):
            message({"a": [1, object()]})
        with suppress(ProtocolError):
            whole = Link(setting).encode(dispatch(message(data_structure=command)))
            Link(setting).decode(framed(whole[4:-1]))


def allocated_after(rounds, setting):
    for _ in range(rounds):
        work(setting)
    gc.collect()
    return tracemalloc.get_traced_memory()[0], sys.getrefcount(None)


@pytest.mark.parametrize("setting", SETTINGS)
def test_memory_stays_flat(setting):
    tracemalloc.start()
    try:
        (before, nones), (after, later) = allocated_after(2, setting), allocated_after(4, setting)
    finally:
        tracemalloc.stop()
    # One small object leaked for each command would be three times this.
    assert after - before < 4 * len(COMMANDS) * 16
    assert abs(later - nones) < len(COMMANDS)


def test_cached_values_are_let_go():
    sent = Queue("é")  # not ASCII, so only the links' own caches keep it
    link = Link()
    received = link.deliver(destination=sent, data_structure=message(destination=sent))
    decoded = received.data_structure.destination
    del link, received
    unshared = Queue("é")
    assert sys.getrefcount(sent) == sys.getrefcount(decoded) == sys.getrefcount(unshared)
