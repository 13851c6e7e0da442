import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amqfast import commands
from amqfast._wire.codec import Decoder, Encoder
from amqfast._wire.message import Message
from amqfast.destinations import Queue, Topic
from amqfast.errors import InvalidMessage, MessageTooLarge, ProtocolError
from tests.wire.samples import (
    CONSUMER,
    PRODUCER,
    SETTINGS,
    Link,
    advisories,
    configure,
    dispatch,
    drain,
    every_command,
    framed,
    message,
)

each_setting = pytest.mark.parametrize("setting", SETTINGS)


def receive(decoder, data, sizes):
    """Decode `data` as a socket would give it, in reads of these sizes."""
    received, data = [], memoryview(data)
    while data:
        view = decoder.writable()
        count = min(len(view), len(data), next(sizes))
        view[:count] = data[:count]
        decoder.wrote(count)
        data = data[count:]
        received += iter(decoder.next_command, None)
    return received


def contents(received):
    if isinstance(received, commands.MessageDispatch) and received.message is not None:
        return received.message
    return received.unpack() if isinstance(received, Message) else received


@each_setting
@pytest.mark.parametrize("longest", [1, 100, 100_000])
def test_frames_may_be_split_anywhere(setting, longest):
    link, sent, chance = Link(setting), list(every_command()), random.Random(1)
    sizes = iter(lambda: chance.randint(1, longest), None)
    received = receive(link.decoder, link.encode(*sent), sizes)
    assert list(map(contents, received)) == list(map(contents, sent))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.sampled_from([0, 900, 65_536, 250_000, 262_100, 300_000, 2_000_000]), max_size=8),
    st.integers(),
    st.booleans(),
)
def test_large_and_small_frames_mix(lengths, seed, fed):
    link, chance = Link(), random.Random(seed)
    bodies = [chance.randbytes(length) for length in lengths]
    data = link.encode(*(dispatch(message(body)) for body in bodies))
    sizes = iter(lambda: chance.randint(1, 400_000), None)
    received = link.decode(data) if fed else receive(link.decoder, data, sizes)
    assert [item.body for item in received] == bodies
    assert len(link.decoder.writable()) == len(Decoder().writable())


def test_a_frame_of_many_megabytes_arrives_whole():
    link, body = Link(), random.Random(1).randbytes(1000) * 20_000
    data = link.encode(dispatch(message(body)), commands.KeepAliveInfo())
    large, after = receive(link.decoder, data, iter(lambda: 3_000_000, None))
    assert (large.body == body, after) == (True, commands.KeepAliveInfo())


def test_reading_can_run_ahead_of_decoding():
    link = Link()
    data = memoryview(link.encode(*(dispatch(message("x" * 999, sequence=n)) for n in range(999))))
    while data:
        view = link.decoder.writable()
        count = min(len(view), len(data))
        view[:count] = data[:count]
        link.decoder.wrote(count)
        data = data[count:]
    assert [m.wire_id().producer_sequence_id for m in link.decode(b"")] == list(range(999))


def test_a_view_outlives_its_decoder():
    view = Decoder().writable()
    view[-1] = 7
    assert view[-1] == 7


@pytest.mark.parametrize("count", [-1, 2**30])
def test_a_false_count_is_refused(count):
    with pytest.raises(ValueError, match="no room"):
        Decoder().wrote(count)


def test_settings_change_between_two_frames_of_one_read():
    encoder, decoder = Encoder(), Decoder()
    greeting, info = commands.WireFormatInfo(version=12), commands.BrokerInfo(broker_name="b")
    encoder.encode(greeting)
    configure(encoder).encode(info)
    decoder.feed(drain(encoder))
    assert decoder.next_command() == greeting
    assert configure(decoder).next_command() == info


def test_producer_acks_and_null_frames_are_dropped():
    link = Link()
    link.decoder.producer_acks = False
    data = link.encode(commands.ProducerAck(producer_id=PRODUCER), commands.ShutdownInfo())
    assert link.decode(framed(b"\0") + data) == [commands.ShutdownInfo()]


@each_setting
def test_a_dispatch_without_a_message_stays_a_dispatch(setting):
    empty = commands.MessageDispatch(consumer_id=CONSUMER, destination=Queue("q"))
    assert Link(setting).carry(empty) == empty


@pytest.mark.parametrize("cache_size", [1, 2, 3, 100])
def test_held_messages_survive_evictions(cache_size):
    link, sent = Link(cache_size=cache_size), list(advisories(200))
    received = link.decode(link.encode(*sent))
    del link
    assert [item.unpack() for item in received] == [item.message for item in sent]


def test_the_cache_shrinks_a_repeated_frame():
    link = Link()
    first, second = (len(link.encode(message(destination=Queue("q" * 100)))) for _ in range(2))
    assert second < first - 40


def test_a_destination_keeps_the_brokers_spelling():
    link = Link("loose")
    data = link.encode(commands.DestinationInfo(destination=Topic("_odd_")))
    (info,) = link.decode(data.replace(b"_odd_", b" odd "))
    assert (type(info.destination), info.destination.name) == (Topic, " odd ")


def test_small_frames_share_a_chunk_and_large_content_is_not_copied():
    encoder, large = configure(Encoder()), bytes(100_000)
    sizes = [encoder.encode(message(body)) for body in ("a", "b", large, "c")]
    assert encoder.pending == sum(sizes)
    before, content, after = iter(encoder.take, None)
    assert content is large
    assert (len(before + content + after), encoder.pending) == (sum(sizes), 0)


@each_setting
@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({"content": bytes(200_000)}, MessageTooLarge, r"takes 200\d+ bytes.* limit is 100000"),
        ({"correlation_id": "é" * 16_384}, InvalidMessage, "correlation_id takes 32768 bytes"),
        ({"reply_to": "queue://a"}, InvalidMessage, "this str has no place"),
        ({"original_destination": PRODUCER}, InvalidMessage, "this ProducerId has no place"),
        ({"cluster": [None] * 32_768}, InvalidMessage, "array of 32768"),
        ({"kind": 5}, InvalidMessage, "this MessageFrame has no place"),
    ],
)
def test_a_refused_frame_leaves_no_trace(setting, fields, error, words):
    link, untouched = Link(setting, cache_size=3, limit=100_000), Link(setting, cache_size=3)
    good = [message(destination=Queue(name)) for name in "aba"]
    link.encoder.encode(good[0])
    with pytest.raises(error, match=words):
        link.encoder.encode(message(destination=Queue("b"), **fields))
    assert link.encode(*good[1:]) == untouched.encode(*good)


def test_the_frame_limit_is_the_same_on_both_sides():
    data = Link("loose").encode(message("x"))
    assert Link("loose", limit=len(data) - 4).carry(message("x")) == message("x")
    with pytest.raises(MessageTooLarge):
        Link("loose", limit=len(data) - 5).encode(message("x"))
    with pytest.raises(ProtocolError, match=f"claims {len(data) - 4} bytes"):
        Link("loose", limit=len(data) - 5).decode(data[:4])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n", "claims 1213486160 bytes"),
        (bytes(4), "claims 0 bytes"),
        (framed(b"\x01RabbitMQ" + bytes(5)), "not OpenWire"),
        (framed(b"\xfa"), "unknown or misplaced type 250"),
        (framed(b"\x0a" + bytes(6)), "1 bytes after its last field"),
    ],
)
def test_foreign_bytes_are_refused_for_good(data, words):
    decoder = Decoder()
    decoder.feed(data + Link("loose").encode(commands.KeepAliveInfo()))
    for _ in range(2):
        with pytest.raises(ProtocolError, match=words):
            decoder.next_command()


@pytest.mark.parametrize("version", [8, 13])
def test_an_unknown_version_is_refused(version):
    with pytest.raises(ProtocolError, match=f"version {version}"):
        configure(Decoder(), version=version)


@pytest.mark.parametrize("slot", [1, 1024, 0xFFFF])
def test_an_empty_or_absent_cache_slot_is_refused(slot):
    with pytest.raises(ProtocolError, match=f"cache slot {slot}"):
        Link("loose-cached").decode(framed(b"\x04" + bytes(6) + slot.to_bytes(2, "big")))


def test_a_cache_slot_of_another_type_is_refused():
    link = Link("loose-cached")
    data = link.encode(commands.RemoveInfo(object_id=PRODUCER))
    with pytest.raises(ProtocolError, match="holds nothing that fits"):
        link.decode(data + framed(b"\x04" + bytes(6) + data[11:13]))


@each_setting
def test_every_truncation_is_refused(setting):
    full = next(c for c in every_command() if isinstance(c, commands.MessageDispatch))
    payload = Link(setting).encode(full)[4:]
    for size in range(1, len(payload)):
        with pytest.raises(ProtocolError, match="ends in the middle"):
            Link(setting).decode(framed(payload[:size]))


@each_setting
def test_damage_gives_a_command_or_a_protocol_error(setting):
    chance, refused = random.Random(2), 0
    for command in every_command():
        wrapped = Link(setting).encode(dispatch(message("x", {"a": 1}, data_structure=command)))
        for _ in range(10):
            data = bytearray(wrapped)
            data[chance.randrange(4, len(data))] = chance.choice([0, 1, 255, chance.getrandbits(8)])
            try:
                for received in Link(setting).decode(data):
                    repr(contents(received))
            except ProtocolError:
                refused += 1
    assert refused > 100


@each_setting
def test_structures_nest_up_to_the_limit(setting):
    command = commands.KeepAliveInfo()
    for _ in range(128):
        command = commands.DataResponse(data=command)
    assert Link(setting).encode(Link(setting).carry(command)) == Link(setting).encode(command)
    with pytest.raises(InvalidMessage, match="limit of 128"):
        Link(setting).encode(commands.DataResponse(data=command))


def test_a_message_names_a_limited_number_of_cached_values():
    def naming(count):
        infos = [commands.RemoveInfo(object_id=PRODUCER)] * (count - 3)
        return Link().deliver(data_structure=commands.DataArrayResponse(data=infos))

    assert naming(4096).data_structure.data[-1].object_id == PRODUCER
    with pytest.raises(ProtocolError, match="limit of 4096"):
        naming(4097)
