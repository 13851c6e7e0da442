import pytest

import amqfast
from amqfast import Topic
from tests.support.messages import MARKER, bodies, numbers, one, take, until_marker

pytestmark = pytest.mark.newest


@pytest.fixture
def subscriber(connect, broker, name):
    return connect(broker, client_id=name).session()


@pytest.fixture
def publisher(session, name):
    return session.producer(Topic(name))


@pytest.mark.parametrize("prefetch", [0, None])
def test_subscribe_leave_collect_and_unsubscribe(connect, broker, publisher, name, prefetch):
    def subscribe():
        conn = connect(broker, client_id=name)
        session = conn.session()
        return conn, session, session.consumer(Topic(name), durable="feed", prefetch=prefetch)

    subscribe()[0].close()
    publisher.send_many(numbers(6))
    conn, _, consumer = subscribe()
    assert bodies(take(consumer, 2)) == numbers(2)
    conn.close()

    _, session, consumer = subscribe()
    rest = take(consumer, 4)
    assert [(each.body, each.redelivered) for each in rest] == [(n, False) for n in numbers(2, 6)]
    consumer.close()
    publisher.send("goes with the subscription")
    session.unsubscribe("feed")
    with session.consumer(Topic(name), durable="feed") as consumer:
        publisher.send(MARKER)
        assert until_marker(consumer) == []
    session.unsubscribe("feed")


def test_an_unfinished_message_comes_back_marked(connect, broker, publisher, name):
    session = connect(broker, client_id=name).session("client")
    with session.consumer(Topic(name), durable="feed") as consumer:
        publisher.send_many(numbers(3))
        take(consumer, 2)[0].ack()
    with session.consumer(Topic(name), durable="feed") as consumer:
        again = take(consumer, 2)
    assert [(each.body, each.redelivered) for each in again] == [("1", True), ("2", False)]
    session.unsubscribe("feed")


def test_another_selector_discards_the_backlog(subscriber, publisher, name):
    subscriber.consumer(Topic(name), durable="feed").close()
    publisher.send("old")
    with subscriber.consumer(Topic(name), durable="feed", selector="absent IS NULL") as consumer:
        publisher.send("new")
        assert one(consumer).body == "new"
    subscriber.unsubscribe("feed")


def test_refusals(session, subscriber, publisher, name):
    with pytest.raises(amqfast.Error, match="client_id="):
        session.consumer(Topic(name), durable="feed")
    with pytest.raises(amqfast.Error, match="client_id="):
        session.unsubscribe("feed")
    with pytest.raises(amqfast.InvalidDestination, match="feed"):
        subscriber.unsubscribe("feed")
    with subscriber.consumer(Topic(name), durable="feed") as consumer:
        with pytest.raises(amqfast.BrokerError, match=r"in use|already has subscriber"):
            subscriber.consumer(Topic(name), durable="feed")
        with pytest.raises(amqfast.BrokerError, match=r"in use|has consumers"):
            subscriber.unsubscribe("feed")
        publisher.send("still served")
        assert one(consumer).body == "still served"
    subscriber.unsubscribe("feed")
