"""Every body and property type between Apache's Java client and this one."""

from itertools import product

import pytest

import amqfast
from amqfast import java as types
from tests.interop.jms import Peer, body_of, properties_of
from tests.support import java
from tests.support.boxing import exactly
from tests.support.messages import one, own_properties, take

AWKWARD = "a\0é漢😀z"
SCALARS = {
    "yes": True,
    "byte": types.Byte(-128),
    "short": types.Short(-32768),
    "int": 2**31 - 1,
    "long": types.Long(5),
    "float": types.Float(0.1),
    "double": -0.1,
    "char": types.Char("漢"),
    "text": "é漢",
    "clé漢": "",
}
LONG = {"long text": "é" * 9000}
NESTED = {"raw": b"\0\xff", "list": [1, "two", types.Byte(3)], "map": {"a": {"b": types.Long(1)}}}
BODIES = [
    "",
    AWKWARD * 2000,
    b"",
    bytes(range(256)) * 40,
    {},
    {**SCALARS, **LONG, "raw": b"\0\xff"},
    [],
    [*SCALARS.values(), AWKWARD, b"\0\xff"],
    None,
    types.Serialized(b"\xac\xed\x00\x05t\x00\x02hi\x79"),
]
WIRE_SETTINGS = [
    f"wireFormat.tightEncodingEnabled={tight}&wireFormat.cacheEnabled={cache}"
    for tight, cache in product(["true", "false"], repeat=2)
]
OLDER_VERSIONS = [f"wireFormat.version={version}" for version in (9, 10, 11)]


def exchange(url, name, kind):
    """Java to Python, Python to Java, and Java through Python to Java."""
    bodies, properties = BODIES, {**SCALARS, **LONG, "nothing": None}
    if kind == "classic":
        bodies = [*bodies, {**NESTED, "nothing": None}, [LONG["long text"]]]
        properties |= NESTED
    sendable = {key: value for key, value in properties.items() if key != "raw"}  # by JMS

    with amqfast.connect(url) as conn, java.connect(f"{url}&jms.watchTopicAdvisories=false") as jms:
        peer, session = Peer(jms), conn.session()
        for body in bodies:
            peer.producer.send(peer.queue(name), peer.message(body, sendable), 1, 4, 0)
        received = take(session.consumer(name), len(bodies))
        assert exactly([each.typed_body for each in received]) == exactly(bodies)
        for message in received:
            assert exactly(own_properties(message.typed_properties)) == exactly(sendable)
        assert received[1].compressed == ("useCompression=true" in url)

        producer = session.producer(f"{name}_back")
        for sent, options, expected in [
            (bodies, {"properties": properties}, properties),
            (received, {}, sendable),
        ]:
            producer.send_many(sent, persistent=False, **options)
            messages = peer.receive(f"{name}_back", len(bodies))
            assert messages[1].isCompressed() == received[1].compressed
            assert exactly([body_of(each) for each in messages]) == exactly(bodies)
            for message in messages[0], messages[-1]:
                assert exactly(properties_of(message)) == exactly(expected)


@pytest.mark.parametrize("compress", ["false", "true"])
@pytest.mark.parametrize("setting", WIRE_SETTINGS)
def test_each_wire_setting(broker, name, setting, compress):
    exchange(f"{broker.url}?{setting}&jms.useCompression={compress}", name, broker.kind)


@pytest.mark.parametrize("version", OLDER_VERSIONS)
def test_older_wire_versions(broker, name, version):
    exchange(f"{broker.url}?{version}", name, broker.kind)


@pytest.mark.parametrize("compress", ["false", "true"])
def test_the_newest_artemis(artemis_newest, name, compress):
    exchange(f"{artemis_newest.url}?jms.useCompression={compress}", name, "artemis")


def test_emoji_in_values_and_queue_names(broker, peer, name):
    queue, values = name + AWKWARD, {"value": AWKWARD}
    with amqfast.connect(broker.url) as conn:
        session = conn.session()
        peer.producer.send(peer.queue(queue), peer.message(values, values))
        with session.consumer(queue) as consumer:
            message = one(consumer)
        session.producer(queue).send(values, properties=values)
    (echo,) = peer.receive(queue)
    assert echo.getJMSDestination().getQueueName() == message.destination.name == queue
    if broker.kind == "classic":
        assert message.body == message.properties == values
        assert body_of(echo) == properties_of(echo) == values
    else:
        # Java and Artemis write these values in a form that both of them misread.
        garbled = {"value": "a\ufffd\ufffdé漢\ufffd\ufffdz"}
        assert message.body == own_properties(message.properties) == garbled
        assert body_of(echo) == properties_of(echo) == garbled


def test_emoji_in_names_with_a_java_client_of_the_broker_s_release(classic, name):
    named = {AWKWARD: 1}
    with amqfast.connect(classic.url) as conn, java.connect(classic.url) as jms:
        peer, session = Peer(jms), conn.session()
        session.producer(name).send(named, properties=named)
        (message,) = peer.receive(name)
        assert body_of(message) == properties_of(message) == named
        peer.producer.send(peer.queue(name), peer.message(named, named))
        message = one(session.consumer(name))
        assert message.body == message.properties == named


def test_a_blob_s_address_goes_both_ways(classic, name):
    blob = types.Blob("http://127.0.0.1:1/never-fetched", "text/plain")
    with amqfast.connect(classic.url) as conn, java.connect(classic.url) as jms:
        peer, session = Peer(jms), conn.session()
        message = peer.session.createBlobMessage(java.JClass("java.net.URL")(blob.url))
        message.setMimeType(blob.mime_type)
        peer.producer.send(peer.queue(name), message)
        received = one(session.consumer(name))
        assert received.body == blob
        session.producer(f"{name}_back").send_many([blob, received])
        for echo in peer.receive(f"{name}_back", 2):
            assert (echo.getRemoteBlobUrl(), echo.getMimeType()) == (blob.url, blob.mime_type)


def test_past_the_inflation_cap_only_that_message_fails(classic, name):
    with amqfast.connect(classic.url) as conn, java.connect(classic.url) as jms:
        peer = Peer(jms)
        huge = java.JClass("org.apache.activemq.command.ActiveMQBytesMessage")()
        claim = (2**31 - 1).to_bytes(4, "big") + b"\x78\x9c\x03\x00\x00\x00\x00\x01"
        huge.setContent(java.JClass("org.apache.activemq.util.ByteSequence")(claim))
        huge.setCompressed(True)
        for message in huge, peer.message("next"):
            peer.producer.send(peer.queue(name), message)
        first, second = take(conn.session().consumer(name), 2)
    with pytest.raises(amqfast.ProtocolError, match="inflates past the limit"):
        first.body  # noqa: B018
    assert second.body == "next"
