"""The low road: a plain consumer on an advisory topic."""

import pytest

from amqfast import Queue, Topic, advisory, commands
from tests.support.messages import one

pytestmark = pytest.mark.only("classic")


def test_a_consumer_starts_and_stops(conn, session, name):
    watcher = session.consumer(advisory.consumer_topic(Queue(name)))
    session.consumer(name, selector="a = 1", prefetch=7).close()
    started, stopped = one(watcher), one(watcher)
    info = started.data_structure
    assert isinstance(info, commands.ConsumerInfo)
    assert (info.destination, info.selector, info.prefetch_size) == (Queue(name), "a = 1", 7)
    assert isinstance(stopped.data_structure, commands.RemoveInfo)
    assert stopped.data_structure.object_id == info.consumer_id
    assert [each.properties["consumerCount"] for each in (started, stopped)] == [1, 0]
    assert (started.type, started.body) == ("Advisory", None)


def test_existing_producers_are_replayed(conn, session, name):
    session.producer(Topic(name))
    info = one(session.consumer(advisory.producer_topic(Topic(name)))).data_structure
    assert isinstance(info, commands.ProducerInfo)
    assert (info.destination, info.producer_id.connection_id) == (Topic(name), conn.id)


def test_a_dead_letter_advisory_embeds_the_message(session, name):
    watcher = session.consumer(Topic(f"ActiveMQ.Advisory.MessageDLQd.Queue.{name}"))
    message_id = session.producer(name).send("x", properties={"p": 1})
    one(session.consumer(name)).reject(redeliver=False)
    original = one(watcher).data_structure
    assert (original.id, original.properties["p"]) == (message_id, 1)
