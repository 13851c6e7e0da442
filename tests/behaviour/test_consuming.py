import threading
import time

import pytest

import amqfast
from amqfast import Queue, Topic
from tests.support.messages import (
    MARKER,
    PATIENCE,
    bodies,
    left_in,
    numbers,
    one,
    take,
    until_marker,
)
from tests.support.waiting import eventually


@pytest.mark.newest
@pytest.mark.parametrize("prefetch", [0, 10])
def test_an_empty_wait_ends_on_time(conn, session, name, prefetch):
    consumer = session.consumer(name, prefetch=prefetch)
    assert consumer.receive(0) is None
    start = time.monotonic()
    assert consumer.receive_batch(5, 0.03) == []
    assert time.monotonic() - start >= 0.03
    session.producer(name).send("x")
    assert eventually(lambda: consumer.receive(0)).body == "x"


@pytest.mark.newest
def test_three_jobs_go_to_three_workers_at_prefetch_0(conn, session, name):
    workers = [conn.session().consumer(name, prefetch=0) for _ in range(3)]
    assert workers[0].receive(0.01) is None  # an empty pull leaves no claim behind
    session.producer(name).send_many(numbers(3))
    assert [one(worker).body for worker in reversed(workers)] == numbers(3)


def test_prefetch_0_on_a_topic(session, name):
    consumer = session.consumer(Topic(name), prefetch=0)
    session.producer(Topic(name)).send_many(numbers(3))
    assert bodies(take(consumer, 3)) == numbers(3)


@pytest.mark.newest
@pytest.mark.parametrize("kind", [Queue, Topic])
def test_a_paused_consumer_holds_only_its_prefetch(conn, session, name, kind):
    consumer = session.consumer(kind(name), prefetch=20)
    session.producer(kind(name)).send_many([bytes(10_000)] * 150, persistent=False)
    eventually(lambda: conn.stats.received >= 20)
    for taken in 0, 50, 100:
        conn.ping()
        assert conn.stats.received <= taken + 20
        take(consumer, 50)


def test_closing_ends_a_loop_and_fails_a_wait(session, name):
    consumer = session.consumer(name)
    threading.Timer(0.02, consumer.close).start()
    assert list(consumer) == []
    with pytest.raises(amqfast.Closed):
        consumer.receive(PATIENCE)


def test_threads_share_a_consumer(conn, name):
    session = conn.session("individual")
    consumer, seen = session.consumer(name, prefetch=10), []

    def work():
        for message in consumer:
            message.ack()
            seen.append(message.body)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    session.producer(name).send_many(numbers(200))
    eventually(lambda: len(seen) == 200)
    consumer.close()
    for thread in threads:
        thread.join()
    assert sorted(seen, key=int) == numbers(200)
    assert left_in(conn, name) == []


@pytest.mark.newest
def test_selectors_see_properties_and_headers(session, name):
    producer = session.producer(name)
    producer.send("other", persistent=True)
    wanted = {"type": "t", "correlation_id": "c", "group": "g", "priority": 8}
    for selector in [
        "region = 'é😀' AND weight > 2.5",
        "JMSType = 't'",
        "JMSCorrelationID = 'c'",
        "JMSPriority > 7",
        "JMSXGroupID = 'g'",
        "JMSMessageID = '{}'",
    ]:
        message_id = producer.send(properties={"region": "é😀", "weight": 3}, **wanted)
        with session.consumer(name, selector=selector.format(message_id)) as consumer:
            assert one(consumer).id == message_id, selector


@pytest.mark.parametrize("kind", [Queue, Topic])
def test_a_bad_selector_is_named(session, name, kind):
    with pytest.raises(amqfast.InvalidSelector, match="a ==="):
        session.consumer(kind(name), selector="a ===")


@pytest.mark.newest
@pytest.mark.parametrize("selector", [None, "JMSPriority = 4 OR absent = 1"])
def test_no_local(connect, broker, name, selector):
    session = connect(broker, client_id=f"{name}'s").session()
    consumer = session.consumer(Topic(name), no_local=True, selector=selector)
    session.producer(Topic(name)).send("own")
    connect(broker).session().producer(Topic(name)).send(MARKER)
    assert until_marker(consumer) == []


def test_a_topic_reaches_every_subscriber_and_wildcard(session, name):
    names = f"{name}.a.b", f"{name}.*.b", f"{name}.>", f"{name}.x,{name}.a.b"
    consumers = [session.consumer(Topic(each)) for each in names]
    session.producer(Topic(f"{name}.a.b")).send("x")
    for consumer in consumers:
        assert one(consumer).destination == Topic(f"{name}.a.b")


def test_a_wildcard_queue_consumes_on_classic_and_copies_on_artemis(conn, session, name):
    with session.consumer(f"{name}.>") as consumer:
        session.producer(f"{name}.a").send("x")
        assert one(consumer).body == "x"
    assert bodies(left_in(conn, f"{name}.a")) == (["x"] if conn.broker_kind == "artemis" else [])


def test_composites_that_a_broker_cannot_serve_are_refused(conn, session, name):
    mixed, plain = f"{name},topic://{name}_t", f"{name},{name}_b"
    if conn.broker_kind == "classic":
        with pytest.raises(amqfast.Unsupported, match="ignore topic://"):
            session.consumer(mixed)
        session.producer(f"{name}_b").send("x")
        assert bodies(session.browse(plain)) == ["x"]
        assert one(session.consumer(plain, prefetch=0)).body == "x"
        return
    with pytest.raises(amqfast.Unsupported, match="prefetch 0"):
        session.consumer(plain, prefetch=0)
    consumer = session.consumer(mixed)
    session.producer(Topic(f"{name}_t")).send("x")
    assert one(consumer).body == "x"


@pytest.mark.only("classic")
def test_an_exclusive_consumer_gets_everything_until_it_leaves(session, name):
    standby = session.consumer(name)
    active = session.consumer(f"{name}?consumer.exclusive=true")
    producer = session.producer(f"{name}?consumer.exclusive=true")
    producer.send_many(numbers(6))
    assert bodies(take(active, 6)) == numbers(6)
    active.close()
    producer.send(MARKER)
    assert until_marker(standby) == []


@pytest.mark.only("classic")
def test_a_retroactive_consumer_gets_the_retained_message(session, name):
    session.producer(Topic(name)).send("kept", properties={"ActiveMQ.Retain": True})
    assert one(session.consumer(Topic(name), retroactive=True)).body == "kept"


@pytest.mark.only("artemis")
def test_artemis_has_no_exclusive_or_retroactive_consumers(session, name):
    for option in "exclusive", "retroactive":
        with pytest.raises(amqfast.Unsupported, match=option):
            session.consumer(name, **{option: True})


def test_a_consumer_of_higher_priority_is_served_first(session, name):
    session.consumer(name)
    high = session.consumer(name, priority=5)
    session.producer(name).send_many(numbers(6))
    assert bodies(take(high, 6)) == numbers(6)


def test_a_consumer_of_negative_priority_is_served_last(session, name):
    session.consumer(f"{name}?consumer.priority=-1")
    usual = session.consumer(name)
    session.producer(name).send_many(numbers(6))
    assert bodies(take(usual, 6)) == numbers(6)


def test_arguments_override_options_in_the_name(conn, session, name):
    session.producer(name).send("other")
    session.producer(name).send_many(numbers(2), properties={"n": 1})
    options = "consumer.selector=n%3D1&consumer.prefetchSize=100"
    consumer = session.consumer(f"{name}?{options}", prefetch=0)
    assert (one(consumer).body, consumer.destination) == ("0", Queue(name))
    assert conn.stats.received == 1


@pytest.mark.newest
def test_browsing_consumes_and_marks_nothing(conn, session, name):
    assert list(session.browse(name)) == []
    producer = session.producer(name)
    producer.send_many(numbers(3))
    producer.send("3", properties={"last": True})
    browser = session.browse(name)
    browsed = list(browser)
    assert [(each.body, each.delivery_count) for each in browsed] == [(n, 1) for n in numbers(4)]
    eventually(lambda: browser.closed)
    assert bodies(session.browse(name, selector="last = TRUE")) == ["3"]
    with pytest.raises(amqfast.Error, match="browsed"):
        browsed[0].reject()
    assert [each.redelivered for each in left_in(conn, name)] == [False] * 4


@pytest.mark.parametrize("prefix", ["", "ruled."])
def test_a_long_browse_is_whole_or_says_so(conn, session, name, caplog, prefix):
    name = prefix + name
    session.producer(name).send_many(numbers(550), persistent=False)
    browsed = bodies(session.browse(name))
    capped = prefix and conn.broker_kind == "classic"
    assert browsed == numbers(400 if capped else 550)
    assert ("may hold more" in caplog.text) == bool(capped)
    conn.delete(name)
