"""The codec against Apache's marshaller, in both directions."""

import functools

import pytest

from amqfast import commands, java
from amqfast._wire.codec import Decoder, Encoder
from amqfast._wire.message import Message
from amqfast.destinations import Queue
from tests.support.boxing import boxed, exactly, unboxed
from tests.wire.apache import (
    apache,
    from_java,
    java_body,
    java_message,
    marshal,
    serialized,
    to_java,
    unmarshal,
    wire_format,
)
from tests.wire.samples import (
    CONSUMER,
    PRODUCER,
    SETTINGS,
    VALUES,
    Link,
    advisories,
    dispatch,
    every_command,
    message,
)

AWKWARD = "a\0é€😀"
LONG = AWKWARD * 7000  # past 65535 bytes, where strings take another tag
BODIES = {
    "plain": None,
    "text": AWKWARD,
    "empty-text": "",
    "long-text": LONG,
    "bytes": bytes(range(256)) * 400,
    "short-bytes": b"abc",
    "empty-bytes": b"",
    "stream": [*VALUES.values(), LONG],
    "map": {
        **VALUES,
        "long-text": LONG,
        AWKWARD: "key",
        "nested": {**VALUES, "list": [*VALUES.values(), LONG]},
    },
}


KINDS = [*BODIES, "object"]


def body_of(kind):
    return serialized(boxed([1, "two"])) if kind == "object" else BODIES[kind]


@functools.cache
def pairs(version):
    """Each sample, with its Java twin. Java gives a few unset fields a default of its own."""
    twins = [to_java(command, version) for command in every_command(version)]
    return [(from_java(twin, version), twin) for twin in twins]


@pytest.mark.parametrize("version", [9, 10, 11, 12])
@pytest.mark.parametrize("setting", SETTINGS)
def test_every_command_crosses_both_ways(setting, version):
    wire, link = (
        wire_format(setting, version, cache_size=200),
        Link(setting, version=version, cache_size=200),
    )
    plain = wire_format("loose", version)
    for command, twin in pairs(version):
        theirs, ours = marshal(wire, twin), link.encode(command)
        (received,) = link.decode(theirs)
        if isinstance(received, Message):
            assert received.unpack() == command.message
        else:
            assert received == command
        assert marshal(plain, unmarshal(wire, ours)) == marshal(plain, twin), command
        if "cached" not in setting:
            assert ours == theirs, command


@pytest.mark.parametrize("setting", SETTINGS)
def test_exceptions_cross_without_stack_traces(setting):
    wire, link = wire_format(setting, traces=False), Link(setting, traces=False)
    error = commands.JavaException("java.lang.SecurityException", "no")
    refusal = commands.ExceptionResponse(correlation_id=4, exception=error)
    assert link.decode(marshal(wire, to_java(refusal))) == [refusal]
    assert unmarshal(wire, link.encode(refusal)).getException().getMessage() == "no"


def test_greetings_cross():
    wire = apache("openwire.OpenWireFormatFactory")().createWireFormat()
    decoder, encoder = Decoder(), Encoder()
    decoder.feed(marshal(wire, wire.getPreferedWireFormatInfo()))
    greeting = decoder.next_command()
    assert (greeting.version, greeting.properties["CacheSize"]) == (12, 1024)
    encoder.encode(greeting)
    assert unmarshal(wire, encoder.take()).getMaxInactivityDuration() == 30_000


@pytest.mark.parametrize("setting", SETTINGS)
def test_messages_outlive_the_cache_slots_that_they_named(setting):
    wire, link = wire_format(setting, cache_size=110), Link(setting, cache_size=110)
    sent = list(advisories(300))
    received = link.decode(b"".join(marshal(wire, to_java(command)) for command in sent))
    assert [advisory.unpack() for advisory in received] == [command.message for command in sent]


@pytest.mark.parametrize("setting", ["loose-cached", "tight-cached"])
def test_java_follows_our_evictions(setting):
    wire, link = wire_format(setting, cache_size=100), Link(setting, cache_size=100)
    for n in range(1500):
        connection = commands.ConnectionId(f"c{n % 170}")
        transaction = commands.LocalTransactionId(connection, n % 7)
        frame = message(destination=Queue(f"q{n % 130}"), transaction_id=transaction)
        read = unmarshal(wire, link.encode(frame))
        assert read.getDestination().getPhysicalName() == frame.destination.name
        assert read.getTransactionId().toString() == str(transaction)


@pytest.mark.parametrize("count", [100, 400, 2000])
def test_long_runs_of_booleans_cross(count):
    info = commands.ConsumerInfo(network_consumer_path=(CONSUMER,) * count)
    link = Link("tight")
    theirs = marshal(wire_format("tight"), to_java(info))
    assert link.encode(info) == theirs
    assert link.decode(theirs) == [info]


def test_ids_read_as_in_java():
    ids = [command for command, _ in pairs(12) if isinstance(command, commands.Id)]
    ids += [commands.MessageId(PRODUCER, 5), commands.MessageId(PRODUCER, 5, 0, "ID:given")]
    assert [str(value) for value in ids] == [to_java(value).toString() for value in ids]


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_bodies_and_properties_reach_java(kind, compress):
    properties = {**VALUES, AWKWARD: LONG, "middling": "é" * 32_767}
    for setting in SETTINGS:
        frame = Link(setting).encode(message(body_of(kind), properties, compress=compress))
        read = unmarshal(wire_format(setting), frame)
        assert exactly(java_body(read)) == exactly(body_of(kind))
        assert exactly(unboxed(read.getProperties())) == exactly(properties)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_bodies_and_properties_come_from_java(kind, compress):
    properties = {**VALUES, AWKWARD: LONG, "middling": "é" * 32_767}
    envelope = to_java(dispatch(message()))
    body = body_of(kind)
    envelope.setMessage(java_message(body, compress))
    if kind == "object":
        body = java.Serialized(body.data + b"y")  # Java ends the stream with a reset
    for key, value in properties.items():
        envelope.getMessage().setProperty(key, boxed(value))
    for setting in SETTINGS:
        (received,) = Link(setting).decode(marshal(wire_format(setting), envelope))
        assert received.compressed == (compress and kind != "plain")
        assert exactly(received.typed_body) == exactly(body)
        assert exactly(received.typed_properties) == exactly(properties)
        assert received.properties[AWKWARD] == properties[AWKWARD]
