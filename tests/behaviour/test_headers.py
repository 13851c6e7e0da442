import time
from datetime import UTC, datetime, timedelta

import pytest

import amqfast
from amqfast import Queue, Topic, java
from tests.support.messages import (
    MARKER,
    PATIENCE,
    bodies,
    left_in,
    numbers,
    one,
    own_properties,
    take,
    until_marker,
)
from tests.support.waiting import eventually

HEADERS = {
    "correlation_id": "c-1",
    "type": "order",
    "priority": 7,
    "group": "g",
    "group_sequence": 3,
    "persistent": False,
    "reply_to": Topic("answers"),
}
TYPED = {
    "byte": java.Byte(-1),
    "short": java.Short(2),
    "int": 3,
    "long": java.Long(4),
    "float": java.Float(0.5),
    "double": 0.1,
    "char": java.Char("c"),
    "bool": True,
    "text": "t",
    "nothing": None,
}


def test_defaults(session, name):
    before = datetime.now(UTC) - timedelta(milliseconds=1)
    message_id = session.producer(name).send("x")
    message = one(session.consumer(name))
    assert (message.id, message.destination) == (message_id, Queue(name))
    assert before <= message.timestamp <= datetime.now(UTC)
    assert (message.persistent, message.priority) == (True, 4)
    assert (message.redelivered, message.delivery_count) == (False, 1)
    unset = "type", "reply_to", "correlation_id", "expiration", "group", "data_structure"
    assert [getattr(message, header) for header in unset] == [None] * len(unset)
    assert own_properties(message.properties) == {}


@pytest.mark.newest
def test_headers_and_property_types_survive_forwarding(session, name):
    producer, consumer = session.producer(name), session.consumer(name)
    producer.send("x", ttl=600, properties=TYPED, **HEADERS)
    first = one(consumer)
    new_id = producer.send(first)
    second = one(consumer)
    assert second.id == new_id != first.id
    for message in first, second:
        assert {header: getattr(message, header) for header in HEADERS} == HEADERS
        assert message.expiration - message.timestamp == timedelta(seconds=600)
        typed = own_properties(message.typed_properties)
        assert {key: repr(typed[key]) for key in typed} == {key: repr(TYPED[key]) for key in TYPED}


def test_options_override_a_forwarded_message(session, name):
    producer, consumer = session.producer(name), session.consumer(name)
    producer.send("x", ttl=600, priority=1, properties={"a": java.Short(1), "b": 1})
    producer.send(one(consumer), ttl=0, type="t", properties={"b": 2})
    message = one(consumer)
    assert (message.expiration, message.priority, message.type) == (None, 1, "t")
    assert message.properties["b"] == 2
    producer.send("y", properties=message.properties, delay=0)
    copied = own_properties(one(consumer).typed_properties)
    assert (copied, type(copied["a"])) == ({"a": 1, "b": 2}, java.Short)


def test_java_s_names_for_a_group_are_headers(session, name):
    session.producer(name).send(properties={"JMSXGroupID": "g", "JMSXGroupSeq": 2})
    message = one(session.consumer(name))
    assert (message.group, message.group_sequence) == ("g", 2)


def test_nested_properties_are_for_classic(conn, session, name):
    producer = session.producer(name)
    properties = {"raw": b"\0\xff", "list": [1, "a"], "map": {"k": 1.5}}
    if conn.broker_kind == "classic":
        producer.send(properties=properties)
        assert one(session.consumer(name)).properties == properties
        return
    for key, value in properties.items():
        with pytest.raises(amqfast.Unsupported, match=key):
            producer.send(properties={key: value})


def test_forwarding_to_artemis_garbles_no_property(connect, classic, artemis, name):
    source = connect(classic).session()
    source.producer(name).send(properties={"raw": b"\0"})
    with pytest.raises(amqfast.Unsupported, match="raw"):
        connect(artemis).session().producer(name).send(one(source.consumer(name)))


def test_a_group_stays_with_one_consumer(session, name):
    consumers = [session.consumer(name) for _ in range(2)]
    producer = session.producer(name)
    for number in range(20):
        producer.send(str(number), group="ab"[number // 3 % 2])
    received = [[], []]

    def all_received():
        for consumer, messages in zip(consumers, received, strict=True):
            messages += consumer.receive_batch(20, 0)
        return sum(map(len, received)) == 20

    eventually(all_received)
    first, second = ({message.group for message in messages} for messages in received)
    assert not first & second


def test_an_expired_message_is_not_handed_out(conn, session, name):
    consumer = session.consumer(name, prefetch=2)
    producer = session.producer(name)
    producer.send_many(numbers(6), ttl=0.1)
    time.sleep(0.11)  # two expire here, and the rest at the broker
    producer.send(MARKER)
    assert until_marker(consumer) == []
    consumer.close()
    assert left_in(conn, name) == []


def test_only_artemis_delivers_by_priority_unasked(conn, session, name):
    producer = session.producer(name)
    for priority in 1, 9, 4:
        producer.send(priority=priority)
    order = [message.priority for message in take(session.consumer(name), 3)]
    assert order == ([9, 4, 1] if conn.broker_kind == "artemis" else [1, 9, 4])


def test_a_message_can_be_delayed_again_and_again(session, name):
    producer, consumer = session.producer(name), session.consumer(name)
    message = "x"
    for _ in range(2):
        start = time.time()
        producer.send(message, delay=0.1)
        message = one(consumer)
        assert message.body == "x"
        assert time.time() - start >= 0.098


def test_repeats_are_for_classic(conn, session, name):
    producer = session.producer(name)
    if conn.broker_kind == "classic":
        producer.send("x", delay=0.01, period=0.02, repeat=1)
        producer.send("on a leap day", cron="0 0 29 2 *")
        with session.consumer(name) as consumer:
            assert bodies(take(consumer, 2)) == ["x", "x"]
        assert left_in(conn, name) == []
        return
    for option, value in {"period": 1, "repeat": 1, "cron": "* * * * *"}.items():
        with pytest.raises(amqfast.Unsupported, match=option):
            producer.send("x", **{option: value})


@pytest.mark.slow
def test_cron_fires_on_the_minute(classic, name):
    with amqfast.connect(classic.url) as conn:
        session = conn.session()
        minute = int(time.time() + 2) // 60 + 1
        session.producer(name).send("x", cron=f"{time.localtime(minute * 60).tm_min} * * * *")
        assert session.consumer(name).receive(62 + PATIENCE).body == "x"
        assert time.time() >= minute * 60
