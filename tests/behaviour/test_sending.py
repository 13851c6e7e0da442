import json
import threading

import pytest

import amqfast
from amqfast import Queue, Topic
from tests.support.messages import MARKER, bodies, left_in, numbers, one, take, until_marker
from tests.support.waiting import eventually


@pytest.mark.newest
def test_buffered_sends_arrive_in_order_without_a_flush(connect, broker, session, name):
    consumer = connect(broker).session().consumer(name)
    producer = session.producer(name)
    ids = [producer.send(body, persistent=False) for body in numbers(300)]
    assert [message.id for message in take(consumer, 300)] == ids


@pytest.mark.parametrize("closed", ["producer", "session", "connection"])
def test_closing_flushes(connect, broker, conn, session, name, closed):
    producer = session.producer(name)
    for body in numbers(50):
        producer.send(body, persistent=False)
    {"producer": producer, "session": session, "connection": conn}[closed].close()
    with pytest.raises(amqfast.Closed):
        producer.send("late")
    assert bodies(take(connect(broker).session().consumer(name), 50)) == numbers(50)


@pytest.mark.newest
def test_send_many_gives_the_ids(conn, session, name):
    producer = session.producer(name)
    assert producer.send_many([]) == []
    ids = producer.send_many(iter(numbers(300)), type="t")
    received = take(session.consumer(name), 300)
    assert [(each.id, each.body, each.type) for each in received] == [
        (message_id, body, "t") for message_id, body in zip(ids, numbers(300), strict=True)
    ]


def test_send_many_is_all_or_nothing(connect, broker, name):
    def breaks():
        yield "a"
        raise KeyError

    conn = connect(f"{broker.url}?wireFormat.maxFrameSize=100000")
    producer = conn.session().producer(name)
    with pytest.raises(amqfast.InvalidMessage, match="object"):
        producer.send_many(["a", object()])
    with pytest.raises(amqfast.MessageTooLarge):
        producer.send_many(["a", bytes(100_000)])
    with pytest.raises(KeyError):
        producer.send_many(breaks())
    producer.send_many(["b"])
    assert bodies(left_in(conn, name)) == ["b"]


def test_an_anonymous_producer_sends_anywhere(session, name):
    queue, topic = session.consumer(name), session.consumer(f"/topic/{name}_t")
    producer = session.producer()
    producer.send("q", destination=f"queue://{name}")
    producer.send_many(["t"], destination=Topic(f"{name}_t"))
    assert (one(queue).body, one(topic).body) == ("q", "t")


def test_a_composite_reaches_each_member(session, name):
    consumers = session.consumer(name), session.consumer(Topic(f"{name}_t"))
    session.producer(f"/queue/{name}, /topic/{name}_t").send("x")
    assert [one(consumer).body for consumer in consumers] == ["x", "x"]


def test_threads_share_a_producer(session, name):
    producer = session.producer(name)

    def send(thread):
        for number in range(30):
            producer.send([thread, number], persistent=thread == 0)

    threads = [threading.Thread(target=send, args=[each]) for each in range(4)]
    for thread in threads:
        thread.start()
    received = bodies(take(session.consumer(name), 120))
    for number, thread in enumerate(threads):
        thread.join()
        assert [n for sender, n in received if sender == number] == list(range(30))


def refusing_destination(conn, name):
    if conn.broker_kind == "artemis":
        return Queue(f"strict.{name}")
    gone = conn.session().temporary_queue()
    conn.delete(gone)
    return gone


@pytest.mark.newest
def test_a_refusal_reaches_the_sender(conn, session, name):
    nowhere = refusing_destination(conn, name)
    with pytest.raises(amqfast.InvalidDestination):
        session.producer(nowhere)
    producer = session.producer()
    with pytest.raises(amqfast.InvalidDestination):
        producer.send(destination=nowhere)
    with pytest.raises(amqfast.BrokerError):
        producer.send_many(["a", "b"], destination=nowhere)
    for call in producer.flush, producer.close:
        message_id = producer.send(destination=nowhere, persistent=False)
        with pytest.raises(amqfast.InvalidDestination) as caught:
            call()
        assert message_id in caught.value.__notes__[0]


def test_a_refused_send_fails_its_transaction(conn, name):
    session = conn.session(transacted=True)
    producer = session.producer()
    producer.send("lost with it", destination=name)
    producer.send(destination=refusing_destination(conn, name))
    with pytest.raises(amqfast.TransactionRolledBack):
        session.commit()
    producer.send("next", destination=name)
    session.commit()
    assert bodies(left_in(conn, name)) == ["next"]


@pytest.mark.newest
@pytest.mark.only("artemis")
def test_a_send_to_a_queue_deleted_for_good_fails_at_once(conn, session, name):
    queue = f"strict.{name}"
    settings = {"name": queue, "routing-type": "ANYCAST", "auto-create-address": True}
    operation = {"_AMQ_ResourceName": "broker", "_AMQ_OperationName": "createQueue"}
    session.request("activemq.management", json.dumps([json.dumps(settings)]), properties=operation)
    producer = session.producer(queue)
    conn.delete(queue)
    with pytest.raises(amqfast.InvalidDestination, match=name):
        producer.send("x")
    producer.send("x", persistent=False)
    with pytest.raises(amqfast.InvalidDestination, match=name):
        producer.flush()
    with pytest.raises(amqfast.InvalidDestination, match=name):
        session.consumer(queue)


def test_a_deleted_queue_is_empty_and_usable(conn, session, name):
    producer = session.producer(name)
    producer.send("old")
    conn.delete(name)
    consumer = session.consumer(name)
    producer.send(MARKER)
    assert until_marker(consumer) == []


def test_a_full_queue_holds_up_only_its_producer(connect, broker, conn, session, name):
    full = f"small.{name}"
    # Classic moves what it can to disk, but not a message in an open transaction.
    hog = connect(broker).session(transacted=broker.kind == "classic")
    hog.producer(full).send(bytes(90_000))
    hog.producer(full).send(bytes(90_000))
    hog.producer(f"{name}_sync")
    producer = session.producer(full)
    with pytest.raises(amqfast.SendTimeout) as caught:  # noqa: PT012
        for sent in range(100):  # noqa: B007
            producer.send(bytes(50_000), persistent=False, timeout=0.05)
    assert not caught.value.may_have_been_sent
    assert sent <= 21  # a window of one megabyte

    consumer = session.consumer(name, prefetch=1)
    session.producer(name).send_many(numbers(5))
    assert bodies(take(consumer, 5)) == numbers(5)

    if broker.kind == "classic":
        hog.rollback()
    sizes = []
    conn.session().consumer(full, listener=lambda message: sizes.append(len(message.body)))
    producer.flush()
    eventually(lambda: sizes.count(50_000) == sent)
