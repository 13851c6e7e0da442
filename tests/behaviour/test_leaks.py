"""Messages and rings are hidden from the cycle collector, so closing must let go of them."""

import gc
import sys
from collections import Counter

import pytest

import amqfast
from amqfast import RedeliveryPolicy, Topic
from tests.support.messages import PATIENCE, numbers, one, take
from tests.support.waiting import eventually

LATER = RedeliveryPolicy(delay=600, ordered=False)


def census():
    gc.collect()
    kinds = (type(each) for each in gc.get_objects())
    return Counter(kind.__name__ for kind in kinds if "amqfast._core" in str(kind.__module__))


def leave_work_unfinished(conn, name):
    """Close sessions with messages in every stage: prefetched, held, retrying and unconfirmed."""
    topic = Topic(f"{name}_t")
    for options in {"ack": "auto"}, {"ack": "client"}, {"transacted": True}:
        with conn.session(**options) as session, conn.session() as plain:
            consumer = session.consumer(topic, redelivery=LATER)
            plain.producer(topic).send_many(numbers(20))
            take(consumer, 3)
            one(consumer).reject()
            one(consumer)
            session.producer(topic).send("x", persistent=False)
    with conn.session() as session:
        session.consumer(name, listener=session.reply)
        session.request(name, timeout=PATIENCE)
        list(session.browse(name))


@pytest.mark.only("classic5", "artemis")
def test_closed_sessions_and_connections_leave_nothing(broker, name):
    at_start = census()
    with amqfast.connect(broker.url) as conn:
        leave_work_unfinished(conn, name)
        settled = census()
        for _ in range(3):
            leave_work_unfinished(conn, name)
        eventually(lambda: not census() - settled - Counter(Timer=99), timeout=5)
    del conn
    eventually(lambda: not census() - at_start, timeout=5)


@pytest.mark.parametrize("options", [{}, {"ack": "individual"}, {"transacted": True}])
def test_a_closed_consumer_keeps_no_message(connect, classic, name, options):
    conn = connect(classic)
    conn.session().producer(name).send_many(numbers(4))
    with conn.session(**options) as session:
        consumer = session.consumer(name, redelivery=LATER)
        eventually(lambda: conn.stats.received == 4)
        messages = consumer.receive_batch(3)
        messages[0].ack()
        messages[1].reject()
        messages.append(one(consumer))
    in_a_list_alone = [object()]
    expected = [sys.getrefcount(each) for each in in_a_list_alone] * 4
    counts = [sys.getrefcount(each) for each in messages]
    assert counts == expected
