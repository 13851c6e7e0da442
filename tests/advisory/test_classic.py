"""Each kind of advisory, provoked on Classic."""

import json
from contextlib import suppress

import pytest

import amqfast
from amqfast import Queue, Topic, advisory
from amqfast.testing import Broker
from tests.advisory.watching import expect, names, synced, until
from tests.support import java


@pytest.fixture(scope="module", params=["6.3.3", "5.19.1"])
def talkative(request):
    with Broker(
        version=request.param,
        advisories="all",
        attributes={"anonymousProducerAdvisorySupport": True, "useVirtualDestSubs": True},
        policies={
            "queue://small.>": {"memoryLimit": 10_000},
            "queue://bodies.>": {"includeBodyForAdvisory": True},
            "topic://lossy.>": {"pendingMessageLimit": 5},
        },
        fail_when_full=True,
    ) as broker:
        yield broker


@pytest.fixture
def conn(talkative, name):
    with amqfast.connect(talkative.url, client_id=name) as conn:
        yield conn


def checked(event):
    assert json.loads(event.to_json()) == event.to_dict()
    return event


def test_the_life_of_a_java_client_and_its_message(talkative, conn, name):
    events = synced(conn)
    with java.connect(talkative.url, client_id=f"{name}-java") as other:
        session = other.createSession(False, 1)
        queue = session.createQueue(name)
        consumer, producer = session.createConsumer(queue), session.createProducer(queue)
        sent = session.createTextMessage("secret")
        sent.setStringProperty("region", "eu")
        producer.send(sent)
        assert consumer.receive(20_000) is not None
        for each in (consumer, producer):
            each.close()
        other.destroyDestination(queue)
    seen = until(events, advisory.ConnectionClosed, client_id=f"{name}-java")
    about = {type(each): checked(each) for each in seen if each.destination == Queue(name)}
    assert sorted(kind.__name__ for kind in about) == [
        "ConsumerStarted",
        "ConsumerStopped",
        "DestinationAdded",
        "DestinationRemoved",
        "MessageConsumed",
        "MessageDelivered",
        "MessageDispatched",
        "ProducerStarted",
        "ProducerStopped",
    ]
    for event in about.values():
        if isinstance(event, advisory.MessageEvent):
            assert event.message_id == event.original.id == sent.getJMSMessageID()
            assert (event.original.properties["region"], event.original.body) == ("eu", None)
        else:
            assert event.client_id == f"{name}-java"
    assert about[advisory.MessageDispatched].consumer_id == str(consumer.getConsumerId())
    assert about[advisory.ConsumerStopped].consumer_id == str(consumer.getConsumerId())
    started, stopped = about[advisory.ProducerStarted], about[advisory.ProducerStopped]
    assert (started.producer_count, stopped.producer_count) == (1, 0)
    assert stopped.producer_id == sent.getJMSMessageID().rpartition(":")[0]


def test_anonymous_and_composite_producers(talkative, conn, name):
    events = synced(conn, advisory.ProducerEvent)
    with java.connect(talkative.url, client_id=f"{name}-java") as other:
        session = other.createSession(False, 1)
        session.createProducer(session.createQueue(f"{name}.a,{name}.b")).close()
        session.createProducer(None).close()
    seen = until(events, advisory.ProducerStopped, destination=None, client_id=f"{name}-java")
    assert sorted((type(e).__name__, str(e.destination)) for e in seen if e.info) == [
        (kind, where)
        for kind in ("ProducerStarted", "ProducerStopped")
        for where in ("None", f"queue://{name}.a", f"queue://{name}.b")
    ]


def test_a_producer_ends_with_its_temporary_destination(talkative, conn):
    events = synced(conn, advisory.ProducerEvent)
    temporary = conn.session().temporary_queue()
    with amqfast.connect(talkative.url) as other:
        other.session().producer(temporary)
        conn.delete(temporary)
        assert expect(events, advisory.ProducerStopped, destination=temporary).info is not None


def test_expired_and_dead_lettered(conn, name):
    queue = Queue(f"bodies.{name}")
    events = synced(conn, advisory.MessageExpired, advisory.MessageDeadLettered, destination=queue)
    session = conn.session("individual")
    rejected = session.producer(queue).send("poison")
    with session.consumer(queue) as consumer:
        consumer.receive(20).reject("can't parse", redeliver=False)
        dead = checked(expect(events, advisory.MessageDeadLettered))
    assert (dead.destination, dead.message_id, dead.original.body) == (queue, rejected, "poison")

    stale = session.producer(queue).send("stale", ttl=0.001)
    assert session.consumer(queue).receive(0.1) is None
    assert checked(expect(events, advisory.MessageExpired)).message_id == stale


def test_no_consumer(conn, name):
    session = conn.session()
    for topic in (Topic(name), Queue(name)):
        events = synced(conn, advisory.NoConsumer, destination=topic)
        sent = session.producer(topic).send("anyone?", persistent=False)
        event = checked(expect(events, advisory.NoConsumer))
        assert (event.destination, event.message_id, event.original.body) == (
            topic,
            sent,
            "anyone?",
        )


def test_a_slow_subscriber_loses_messages(conn, name):
    topic = Topic(f"lossy.{name}")
    events = synced(conn, advisory.SlowConsumer, advisory.MessageDiscarded, destination=topic)
    session = conn.session("client")
    session.consumer(topic, prefetch=2)
    session.producer(topic).send_many(["x"] * 20)
    slow, discarded = map(checked, until(events, advisory.MessageDiscarded))
    assert (type(slow), slow.destination, slow.client_id) == (advisory.SlowConsumer, topic, name)
    assert (discarded.consumer_id, discarded.discarded_count) == (slow.consumer_id, 1)


def test_a_full_destination_and_its_fast_producer(conn, name):
    queue = Queue(f"small.{name}")
    events = synced(conn, advisory.DestinationFull, advisory.FastProducer, destination=queue)
    session = conn.session("client")
    session.consumer(queue)  # what it holds stays in the broker's memory
    producer = session.producer(queue)
    with suppress(amqfast.DestinationFull):
        for _ in range(5):
            producer.send(bytes(20_000))
    *_, full, fast = map(checked, until(events, advisory.FastProducer))
    assert (full.destination, fast.destination, fast.client_id) == (queue, queue, name)
    assert full.usage_count > 10_000
    assert queue.name in full.usage_name
    assert fast.producer_id.startswith(conn.id)


def test_the_master_is_replayed(conn):
    master, _ = until(conn.advisories(advisory.BrokerEvent), advisory.Synced)
    assert (type(master), master.replayed) == (advisory.MasterBroker, True)
    assert checked(master).broker_name == conn.broker_name


def test_virtual_demand(conn, name):
    topic = Topic(f"VirtualTopic.{name}")
    events = synced(conn, advisory.VirtualConsumerEvent, destination=topic)
    conn.session().consumer(f"Consumer.A.{topic.name}").close()
    seen = until(events, advisory.VirtualConsumerStopped)
    assert names(seen) == ["VirtualConsumerStarted", "VirtualConsumerStopped"]
    assert {(checked(each).destination, each.client_id) for each in seen} == {(topic, name)}


def test_an_advisory_of_an_unknown_kind(conn):
    events = synced(conn)
    topic = Topic("ActiveMQ.Advisory.Plugin.Custom")
    conn.session().producer(topic).send("news", persistent=False)
    event = checked(expect(events, advisory.UnknownAdvisory))
    assert (event.topic, event.message.body) == (topic, "news")
