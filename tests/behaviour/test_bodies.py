import array
import gzip
import random

import pytest

import amqfast
from amqfast import java
from tests.support.messages import PATIENCE, bodies, left_in, one, own_properties, take

AWKWARD = "a\0é漢😀z"
BODIES = [
    "text",
    "",
    AWKWARD * 3000,
    b"",
    bytes(range(256)),
    gzip.compress(b"stays zipped"),
    {},
    {AWKWARD: AWKWARD, "n": 1, "big": 2**40, "x": 0.1, "yes": True, "raw": b"\0\xff"},
    [],
    [1, 2**40, 0.1, True, AWKWARD, b"\0\xff"],
    None,
    java.Serialized(b"\xac\xed\x00\x05t\x00\x02hi"),
]


@pytest.mark.newest
@pytest.mark.parametrize("compress", [False, True])
def test_every_body_survives_sending_and_forwarding(session, name, compress):
    producer, consumer = session.producer(name), session.consumer(name)
    producer.send_many(BODIES, compress=compress)
    received = take(consumer, len(BODIES))
    producer.send_many(received)
    forwarded = take(consumer, len(BODIES))
    producer.send_many(forwarded, compress=not compress)
    repacked = take(consumer, len(BODIES))
    for messages in received, forwarded, repacked:
        assert bodies(messages) == BODIES
        assert list(map(type, bodies(messages))) == list(map(type, BODIES))
    assert [each[0].compressed for each in (received, forwarded)] == [compress] * 2
    assert repacked[0].compressed != compress


def test_any_buffer_travels_as_bytes(session, name):
    numbers = array.array("H", [1, 2])
    session.producer(name).send_many([bytearray(b"ab"), memoryview(b"abcd")[::2], numbers])
    assert bodies(take(session.consumer(name), 3)) == [b"ab", b"ac", numbers.tobytes()]


def test_a_buffer_may_be_reused_once_send_returns(session, name):
    producer, buffer = session.producer(name), bytearray(1)
    for buffer[0] in range(50):
        producer.send(buffer, persistent=False)
    assert bodies(take(session.consumer(name), 50)) == [bytes([n]) for n in range(50)]


@pytest.mark.newest
def test_awkward_text_in_names_and_headers(session, name):
    queue = amqfast.Queue(name + AWKWARD)
    headers = dict.fromkeys(["correlation_id", "type", "group"], AWKWARD)
    session.producer(queue).send(properties={AWKWARD: AWKWARD}, reply_to=queue, **headers)
    message = one(session.consumer(queue))
    assert own_properties(message.properties) == {AWKWARD: AWKWARD}
    assert message.destination == message.reply_to == queue
    assert {header: getattr(message, header) for header in headers} == headers


def test_a_compressed_stream_keeps_long_bytes(session, name):
    body = [random.Random(1).randbytes(50_000), 1]
    session.producer(name).send(body, compress=True, timeout=PATIENCE)
    assert one(session.consumer(name)).body == body


def test_megabytes(session, name):
    body = random.Random(1).randbytes(3 << 20)
    session.producer(name).send(body)
    assert one(session.consumer(name)).body == body


@pytest.mark.only("classic")
@pytest.mark.parametrize("transacted", [False, True])
def test_a_message_over_the_frame_limit_is_refused_unwritten(conn, name, transacted):
    session = conn.session(transacted=transacted)
    producer = session.producer(name)
    for persistent in True, False:
        with pytest.raises(amqfast.MessageTooLarge, match=str(10 << 20)):
            producer.send(bytes(10 << 20), persistent=persistent)
    producer.send("small")
    if transacted:
        session.commit()
    assert bodies(left_in(conn, name)) == ["small"]
    assert conn.stats.reconnects == 0


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        ({"inner": {"list": [1, "two", {"three": 3.0}]}}, "dict or a list inside"),
        (java.Blob("http://example.invalid/a", "text/plain"), "blob"),
    ],
    ids=["nested", "blob"],
)
def test_bodies_that_only_classic_takes(conn, session, name, body, refusal):
    producer = session.producer(name)
    if conn.broker_kind == "artemis":
        with pytest.raises(amqfast.Unsupported, match=refusal):
            producer.send(body)
    else:
        producer.send(body)
        assert one(session.consumer(name)).body == body


def test_a_message_stays_valid_after_its_connection(conn, session, name):
    session.producer(name).send_many([{"n": n} for n in range(300)], properties={"p": 1})
    messages = take(session.consumer(name), 300)
    conn.close()
    assert bodies(messages) == [{"n": n} for n in range(300)]
    assert all(each.properties["p"] == 1 and each.destination.name == name for each in messages)
