"""The codec alone, with no socket. Each round handles `COUNT` messages."""

import pytest

from amqfast import commands
from amqfast._wire.bodies import encode_properties, set_body
from amqfast._wire.codec import Decoder
from tests.wire.samples import (
    CONSUMER,
    PRODUCER,
    SETTINGS,
    Link,
    advisories,
    configure,
    dispatch,
    drain,
    message,
)

COUNT = 2000
READ = 64 * 1024
PROPERTIES = {"region": "eu", "attempt": 3, "urgent": True}
BODIES = {
    "text": ("x" * 256, False),
    "non-ascii-text": ("Grüße, 世界 😀 " * 20, False),
    "compressed-text": ("lorem ipsum " * 200, True),
    "bytes": (b"x" * 256, False),
    "map": ({f"key{n}": (n, n / 3, f"value{n}")[n % 3] for n in range(20)}, False),
}


def receive(data, setting="tight-cached"):
    decoder = configure(Decoder(), setting)
    data = memoryview(data)
    for at in range(0, len(data), READ):
        decoder.feed(data[at : at + READ])
        yield from iter(decoder.next_command, None)


def queue_of(body, properties, compress=False):
    frames = (message(body, properties, compress=compress, sequence=n) for n in range(COUNT))
    return Link().encode(*map(dispatch, frames))


@pytest.mark.parametrize("setting", SETTINGS)
def test_read_advisories(benchmark, setting):
    data = Link(setting).encode(*advisories(COUNT))

    def read():
        consumers = letters = 0
        for advisory in receive(data, setting):
            consumers += advisory.properties.get("consumerCount")
            if destination := getattr(advisory.data_structure, "destination", None):
                letters += len(destination.name)
        return consumers, letters

    assert benchmark(read) == (2 * COUNT, pytest.approx(14.5 * 0.8 * COUNT))


@pytest.mark.parametrize("kind", BODIES)
def test_read_bodies(benchmark, kind):
    body, compress = BODIES[kind]
    data = queue_of(body, PROPERTIES, compress)
    assert benchmark(lambda: sum(len(m.body) for m in receive(data))) == len(body) * COUNT


def test_read_fifty_properties(benchmark):
    data = queue_of(None, {f"property{n}": (n, f"value{n}")[n % 2] for n in range(50)})
    assert benchmark(lambda: sum(len(m.properties.items()) for m in receive(data))) == 50 * COUNT


def test_read_ten_megabytes(benchmark):
    data = memoryview(Link().encode(dispatch(message(bytes(10_000_000)))))

    def read():
        decoder, at = configure(Decoder()), 0
        while (received := decoder.next_command()) is None:
            view = decoder.writable()
            piece = data[at : at + len(view)]
            view[: len(piece)] = piece
            decoder.wrote(len(piece))
            at += len(piece)
        return len(received.body)

    assert benchmark(read) == 10_000_000


@pytest.mark.parametrize("kind", BODIES)
def test_write_messages(benchmark, kind):
    body, compress = BODIES[kind]
    encoder, frame = Link().encoder, message()

    def write():
        for sequence in range(COUNT):
            frame.message_id = commands.MessageId(PRODUCER, sequence)
            frame.marshalled_properties = encode_properties(PROPERTIES)
            set_body(frame, body, compress)
            encoder.encode(frame)
        return len(drain(encoder))

    assert benchmark(write) > COUNT * len(frame.content)


def test_write_acknowledgements(benchmark):
    encoder, frame = Link().encoder, message()
    ack = commands.MessageAck(
        destination=frame.destination,
        consumer_id=CONSUMER,
        first_message_id=frame.message_id,
        last_message_id=frame.message_id,
    )

    def write():
        return sum(encoder.encode(ack) for _ in range(COUNT)) - len(drain(encoder))

    assert benchmark(write) == 0
