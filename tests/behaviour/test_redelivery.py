import time

import pytest

import amqfast
from amqfast import RedeliveryPolicy, Topic
from tests.support.messages import AT_ONCE, bodies, dead_letter, left_in, numbers, one, take
from tests.support.waiting import eventually


@pytest.mark.newest
def test_a_rejected_message_comes_again_and_is_then_dead_lettered(conn, session, name):
    bad, _ = session.producer(name).send_many(["bad", "good"])
    with session.consumer(name, redelivery=RedeliveryPolicy(2, delay=0)) as consumer:
        for count in 1, 2, 3:
            message = one(consumer)
            assert (message.id, message.delivery_count) == (bad, count)
            message.reject(ValueError("no price"))
        assert one(consumer).body == "good"
    dead = dead_letter(conn, bad)
    assert dead.body == "bad"
    assert "ValueError: no price" in dead.properties["dlqDeliveryFailureCause"]
    assert left_in(conn, name) == []
    assert (conn.stats.redelivered, conn.stats.dead_lettered) == (2, 1)


@pytest.mark.parametrize("mode", ["auto", "client", "individual", "transacted"])
def test_reject_without_redelivery_takes_only_that_message(conn, name, mode):
    ids = conn.session().producer(name).send_many(numbers(3))
    with conn.session(transacted=True) if mode == "transacted" else conn.session(mode) as session:
        consumer = session.consumer(name)
        eventually(lambda: conn.stats.received == 3)
        first, second, third = consumer.receive_batch(3)
        second.reject("hopeless", redeliver=False)
        with pytest.raises(amqfast.Error, match="can't reject"):
            second.reject()
        first.ack()
        third.ack()
        if mode == "transacted":
            session.commit()
    assert "hopeless" in dead_letter(conn, ids[1]).properties["dlqDeliveryFailureCause"]
    assert left_in(conn, name) == []


def test_rejected_messages_keep_their_order(conn, name):
    session = conn.session("individual")
    session.producer(name).send_many(numbers(5))
    consumer = session.consumer(name, redelivery=AT_ONCE)
    messages = take(consumer, 4)
    for index in 1, 0, 2, 3:
        messages[index].reject()
    assert bodies(take(consumer, 5)) == numbers(5)


def test_back_off_holds_up_what_is_behind(session, name):
    session.producer(name).send_many(["slow", "next"])
    consumer = session.consumer(name, redelivery=RedeliveryPolicy(delay=0.02, backoff=3))
    message = one(consumer)
    for delay in 0.02, 0.06:
        start = time.monotonic()
        message.reject()
        message = one(consumer)
        assert message.body == "slow"
        assert time.monotonic() - start >= delay
    assert one(consumer).body == "next"


def test_unordered_redelivery_lets_others_pass_and_a_close_returns_it(conn, session, name):
    session.producer(name).send_many(numbers(4))
    policy = RedeliveryPolicy(delay=600, ordered=False)
    with session.consumer(name, prefetch=1, redelivery=policy) as consumer:
        one(consumer).reject()
        assert bodies(take(consumer, 3)) == numbers(1, 4)
    (left,) = left_in(conn, name)
    assert (left.body, left.redelivered) == ("0", True)


def test_a_topic_s_message_is_redelivered_too(session, name):
    consumer = session.consumer(Topic(name), prefetch=1, redelivery=RedeliveryPolicy(1, delay=0))
    session.producer(Topic(name)).send_many(numbers(2))
    for _ in range(2):
        message = one(consumer)
        assert message.body == "0"
        message.reject()
    assert one(consumer).body == "1"


def test_the_url_sets_the_default_policy(connect, broker, name):
    conn = connect(f"{broker.url}?jms.redeliveryPolicy.maximumRedeliveries=0")
    session = conn.session()
    message_id = session.producer(name).send("x")
    one(session.consumer(name)).reject()
    assert dead_letter(conn, message_id).body == "x"
