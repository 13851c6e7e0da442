import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from amqfast import commands, java
from amqfast._wire.message import Message
from amqfast.destinations import Queue, TemporaryQueue, Topic
from amqfast.errors import Error, ProtocolError
from tests.wire.samples import PRODUCER, SETTINGS, VALUES, Link, dispatch, message

HEADERS = {
    "id": f"{PRODUCER}:9",
    "kind": "text",
    "body": "hello",
    "properties": {"a": 1},
    "destination": Queue("orders"),
    "original_destination": Topic("first"),
    "reply_to": TemporaryQueue("ID:c:1"),
    "type": "Order",
    "correlation_id": "c-1",
    "group": "g",
    "group_sequence": 2,
    "user_id": "me",
    "timestamp": datetime(2023, 11, 14, 22, 13, 20, 123000, UTC),
    "expiration": datetime(2023, 11, 14, 22, 13, 21, tzinfo=UTC),
    "broker_in_time": datetime(1970, 1, 1, 0, 0, 0, 1000, UTC),
    "priority": 7,
    "persistent": True,
    "compressed": True,
    "redelivered": True,
    "delivery_count": 3,
    "data_structure": None,
}


def full_message():
    return message(
        "hello",
        {"a": 1},
        compress=True,
        sequence=9,
        original_destination=Topic("first"),
        reply_to=TemporaryQueue("ID:c:1"),
        type="Order",
        correlation_id="c-1",
        group_id="g",
        group_sequence=2,
        user_id="me",
        timestamp=1700000000123,
        expiration=1700000001000,
        broker_in_time=1,
        priority=7,
        persistent=True,
        redelivery_counter=2,
    )


@pytest.mark.parametrize("setting", SETTINGS)
def test_headers_read_the_same_in_a_message_and_an_embedded_one(setting):
    link = Link(setting)
    direct = link.carry(dispatch(full_message(), 2))
    embedded = link.deliver(data_structure=message(data_structure=full_message()))
    for received in (direct, embedded.data_structure.data_structure):
        assert type(received) is Message
        assert {name: getattr(received, name) for name in HEADERS} == HEADERS
        assert received.unpack() == full_message()


def test_unset_headers():
    received = Link().carry(dispatch(message(), -5))
    for name in ("body", "timestamp", "expiration", "reply_to", "type", "group", "user_id"):
        assert getattr(received, name) is None
    assert (received.properties, received.redelivered, received.delivery_count) == ({}, False, 1)


def test_a_time_past_the_calendar_is_its_end():
    received = Link().deliver(expiration=2**63 - 1, timestamp=-(2**63))
    assert (received.timestamp.year, received.expiration.year) == (1, 9999)


def test_unpack_gives_a_copy():
    received = Link().deliver("a")
    received.unpack().content = None
    assert received.unpack() == message("a")


def test_repr():
    assert repr(Link().deliver(b"abc")) == (
        f"<Message '{PRODUCER}:1' on Queue('orders'): bytes, 3 bytes>"
    )


def test_a_message_without_an_owner_needs_no_ack_and_cannot_be_rejected():
    received = Link().deliver()
    received.ack()
    with pytest.raises(Error, match="can't reject"):
        received.reject()


def test_messages_are_not_made_by_hand():
    with pytest.raises(TypeError, match="come from consumers"):
        Message()
    with pytest.raises(AttributeError):
        _ = Message.__new__(Message).body


@pytest.mark.parametrize("padding", [0, 50])
def test_properties_are_a_read_only_mapping(padding):
    sent = {"n": [1, {"a": 2}], "a\0": 1, "é": 2, "😀": 3, "a": None}
    sent |= {f"p{n}": n for n in range(padding)}
    properties = Link().deliver(None, sent).properties
    assert isinstance(properties, Mapping)
    assert {key: properties[key] for key in reversed(sent)} == sent
    assert ("a" in properties, "b" in properties, 1 in properties) == (True, False, False)
    assert (properties.get("a", 5), properties.get("b", 5), properties.get("è")) == (None, 5, None)
    assert (dict(properties), len(properties), repr(properties)) == (sent, len(sent), repr(sent))
    match properties:
        case {"é": found}:
            assert found == 2
        case _:
            pytest.fail("no mapping pattern matched")
    with pytest.raises(KeyError):
        properties["b"]
    with pytest.raises(TypeError):
        properties["a"] = 1


def test_each_property_is_found_past_every_other_type():
    for key, value in VALUES.items():
        for other in VALUES.values():
            assert Link().deliver(None, {"other": other, key: value}).properties[key] == value


def test_plain_values_are_plain_and_typed_ones_keep_javas_type():
    received = Link().deliver(VALUES, VALUES)
    for plain in (received.body, received.properties):
        assert plain == VALUES
        assert {type(value).__module__ for value in plain.values()} == {"builtins"}
    assert repr(received.typed_body) == repr(received.typed_properties) == repr(VALUES)


def test_forwarded_properties_keep_their_types():
    link = Link()
    forwarded = link.deliver(None, link.deliver(None, {"n": java.Short(1)}).properties)
    assert repr(forwarded.typed_properties) == "{'n': Short(1)}"


def test_a_corrupt_part_spoils_only_itself():
    link = Link()
    received = link.deliver("x", content=b"\0\0\0\x09x", marshalled_properties=b"\0\0\0\x01")
    with pytest.raises(ProtocolError, match="shorter than it claims"):
        _ = received.body
    with pytest.raises(ProtocolError, match="in the middle of a value"):
        received.properties.get("a")
    assert (received.destination, link.deliver("next").body) == (Queue("orders"), "next")


def test_threads_that_race_to_decode_get_one_result():
    link, barrier = Link(), threading.Barrier(4)
    body = {f"k{n}": "x" * 100 for n in range(100)}
    info = commands.ConsumerInfo(destination=Queue("q"))
    frame = message(body, body, compress=True, data_structure=info)
    received = [link.carry(dispatch(frame)) for _ in range(200)]

    def read(_):
        barrier.wait()
        return [(id(m.body), id(m.data_structure), dict(m.properties)) for m in received]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(read, range(4)))
    assert results == [[(id(m.body), id(m.data_structure), body) for m in received]] * 4
