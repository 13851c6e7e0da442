"""A mistake gets an error that names it, and costs no message."""

import functools
import math
from datetime import datetime, timedelta

import pytest

import amqfast
from amqfast import InvalidMessage, RedeliveryPolicy, Topic
from tests.support.messages import bodies, left_in, one

BAD_SENDS = [
    (TypeError, "colour", {"colour": "red"}),
    (InvalidMessage, "persistent", {"persistent": "false"}),
    (InvalidMessage, "compress", {"compress": "no"}),
    (InvalidMessage, "priority", {"priority": 10}),
    (InvalidMessage, "priority", {"priority": "4"}),
    (InvalidMessage, "ttl", {"ttl": -1}),
    (InvalidMessage, "ttl", {"ttl": timedelta(seconds=1)}),
    (InvalidMessage, "delay", {"delay": math.nan}),
    (InvalidMessage, "correlation_id", {"correlation_id": 5}),
    (InvalidMessage, "time zone", {"expiration": datetime(2030, 1, 1)}),
    (InvalidMessage, "mapping", {"properties": [("a", 1)]}),
    (InvalidMessage, "when", {"properties": {"when": datetime(2030, 1, 1)}}),
    (InvalidMessage, "huge", {"properties": {"huge": 2**64}}),
    (InvalidMessage, "empty name", {"properties": {"": 1}}),
    (InvalidMessage, "not str", {"properties": {5: 1}}),
    (InvalidMessage, "priority=", {"properties": {"JMSPriority": "high"}}),
    (InvalidMessage, "without a destination", {"destination": "elsewhere"}),
    (TypeError, "not int", {"reply_to": 5}),
]
BAD_CONSUMERS = [
    (TypeError, "prefetch_size", {"prefetch_size": 1}),
    (ValueError, "prefetch", {"prefetch": -1}),
    (ValueError, "prefetch", {"prefetch": 1.5}),
    (ValueError, "priority", {"priority": 128}),
    (ValueError, "priority", {"priority": -129}),
    (TypeError, "selector", {"selector": 5}),
    (TypeError, "durable", {"durable": True}),
    (ValueError, "a topic", {"durable": "on a queue"}),
    (TypeError, "no_local", {"no_local": "false"}),
    (TypeError, "RedeliveryPolicy", {"redelivery": 3}),
    (ValueError, "max_redeliveries", {"redelivery": RedeliveryPolicy(-1)}),
    (ValueError, "delay", {"redelivery": RedeliveryPolicy(delay="1")}),
    (ValueError, "backoff", {"redelivery": RedeliveryPolicy(backoff=math.nan)}),
    (TypeError, "callable", {"listener": "print"}),
]


@pytest.fixture
def conn(connect, classic):
    return connect(classic)


def test_sends(conn, session, name):
    producer = session.producer(name)
    for error, words, options in BAD_SENDS:
        with pytest.raises(error, match=words):
            producer.send("x", **options)
        with pytest.raises(error, match=words):
            producer.send_many(["x"], **options)
    with pytest.raises(InvalidMessage, match="type int"):
        producer.send(5)
    with pytest.raises(TypeError, match="not one str"):
        producer.send_many("text")
    with pytest.raises(InvalidMessage, match="destination="):
        session.producer().send("x")
    assert left_in(conn, name) == []


def test_consumers(session, name):
    session.producer(name).send("x")
    for error, words, options in BAD_CONSUMERS:
        with pytest.raises(error, match=words):
            session.consumer(name, **options)
    with pytest.raises(ValueError, match="prefetchSize"):
        session.consumer(f"{name}?consumer.prefetch=1")
    with pytest.raises(ValueError, match="only queues"):
        session.browse(Topic(name))
    assert not one(session.consumer(name)).redelivered


@pytest.mark.parametrize("timeout", [-1, math.nan, "5", timedelta(seconds=5)])
def test_timeouts(conn, session, name, timeout):
    producer, consumer = session.producer(name), session.consumer(name)
    producer.send("only")
    conn.ping()
    for call in [
        consumer.receive,
        functools.partial(consumer.receive_batch, 5),
        producer.send,
        functools.partial(producer.send, persistent=False),
        functools.partial(producer.send_many, ["x"]),
        producer.flush,
        conn.presence(name).wait,
        functools.partial(session.request, name),
    ]:
        with pytest.raises((ValueError, TypeError), match=r"timeout .* seconds, not"):
            call(timeout=timeout)
    consumer.close()
    assert bodies(left_in(conn, name)) == ["only"]


def test_a_bad_limit_takes_no_message(conn, session, name):
    session.producer(name).send("x")
    consumer = session.consumer(name)
    for limit in 0, 1.5, "2", None, 2**70:
        with pytest.raises(ValueError, match="limit"):
            consumer.receive_batch(limit, 1)
    assert one(consumer).body == "x"


def test_sessions(conn, session, name):
    session.producer(name).send("no request")
    message = one(session.consumer(name))
    for error, words, call in [
        (ValueError, "'individual'", lambda: conn.session("dups_ok")),
        (TypeError, "transacted", lambda: conn.session(transacted="no")),
        (amqfast.Error, "transacted=True", session.commit),
        (amqfast.Error, "transacted=True", session.rollback),
        (amqfast.Error, "rollback", conn.session(transacted=True).recover),
        (TypeError, "name", lambda: session.unsubscribe(None)),
        (TypeError, "reply_to", lambda: session.request(name, reply_to=name)),
        (TypeError, r"request\(\) .* 'colour'", lambda: session.request(name, colour=1)),
        (TypeError, r"reply\(\) .* 'destination'", lambda: session.reply(message, destination="a")),
        (TypeError, "Message", lambda: session.reply("text")),
        (InvalidMessage, "no reply_to", lambda: session.reply(message)),
    ]:
        with pytest.raises(error, match=words):
            call()
    session.close()
    for call in session.producer, session.temporary_queue, lambda: session.consumer(name):
        with pytest.raises(amqfast.Closed, match="session"):
            call()


def test_a_listener_that_would_never_run_is_refused(classic, name):
    async def coroutine(message):
        pass

    def generator(message):
        yield

    class Handler:
        async def __call__(self, message):
            pass

    with amqfast.connect(classic.url) as conn:
        for listener in coroutine, functools.partial(coroutine), Handler(), generator:
            with pytest.raises(TypeError, match=r"coroutine|generator"):
                conn.session().consumer(name, listener=listener)
