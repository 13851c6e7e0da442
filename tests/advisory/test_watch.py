"""`advisories()`, the same on both fronts and all brokers."""

from datetime import UTC, datetime, timedelta
from queue import SimpleQueue

import pytest

import amqfast
from amqfast import Queue, Topic, advisory
from tests.advisory.watching import expect, names, synced, until
from tests.support import java
from tests.support.proxy import Proxy


def test_a_replay_then_synced_then_live_events(conn, broker, name):
    with java.connect(broker.url, client_id=name) as other:
        session = other.createSession(False, 1)
        old = session.createConsumer(session.createQueue(name), "size > 1")
        events = conn.advisories(advisory.ConsumerEvent, destination=name)
        start, _ = until(events, advisory.Synced)
        assert (start.replayed, start.selector, start.consumer_count) == (True, "size > 1", 1)

        session.createConsumer(session.createQueue(name))
        live = events.receive(20)
        assert (type(live), live.replayed, live.consumer_count) == (type(start), False, 2)
        assert abs(live.time - datetime.now(UTC)) < timedelta(minutes=1)
        assert isinstance(live.message, amqfast.Message)

        old.close()
        match events.receive(20):
            case advisory.ConsumerStopped(destination=Queue(where), client_id=who) as stop:
                assert (where, who, stop.consumer_count) == (name, name, 1)
                assert (stop.consumer_id, stop.info) == (start.consumer_id, start.info)
                assert stop.address.startswith("tcp://127.0.0.1:")
            case unexpected:
                pytest.fail(repr(unexpected))


def test_three_clients_one_killed_and_a_watcher_that_reconnects(connect, broker, name):
    def clients(events):
        return sorted((type(e).__name__, e.client_id) for e in events if name in str(e.client_id))

    with Proxy(broker.url) as doomed, Proxy(broker.url) as own:
        for number, url in enumerate((doomed.url, broker.url, broker.url)):
            connect(url, client_id=f"{name}-{number}", reconnect=False)
        events = connect(own.url).advisories(advisory.ConnectionEvent)
        everyone = [("ConnectionOpened", f"{name}-{number}") for number in range(3)]
        assert clients(until(events, advisory.Synced)) == everyone

        doomed.cut()
        seen = until(events, advisory.ConnectionClosed, client_id=f"{name}-0")
        assert clients(seen) == [("ConnectionClosed", f"{name}-0")]
        assert seen[-1].address.startswith("tcp://127.0.0.1:")

        own.cut()
        seen = until(events, advisory.Gap)
        assert clients(seen) == []
        assert "lost the link" in seen[-1].reason
        replay = until(events, advisory.Synced)
        assert clients(replay) == everyone[1:]
        assert "Gap" not in names(replay)


def test_a_new_connection_has_its_address(conn, connect, broker, name):
    events = synced(conn, advisory.ConnectionOpened)
    connect(broker, client_id=name)
    assert expect(events, advisory.Event, client_id=name).address.startswith("tcp://127.0.0.1:")


def test_the_filter_takes_wildcards_and_composites(conn, name):
    events = synced(conn, advisory.ConsumerStarted, destination=f"{name}.a.*,topic://{name}.t")
    session = conn.session()
    wanted = [Queue(f"{name}.a.1"), Queue(f"{name}.>"), Topic(f"{name}.*"), Topic(f"{name}.t")]
    for unwanted in (Queue(f"{name}.b.1"), Queue(f"{name}.u"), Topic(f"{name}.a.2")):
        session.consumer(unwanted)
    for destination in wanted:
        session.consumer(destination)
    seen = until(events, advisory.ConsumerStarted, destination=wanted[-1])
    assert [event.destination for event in seen] == wanted


def test_a_name_outside_ascii_is_exact(conn, name):
    queue = Queue(f"{name}.é日本😀")
    events = synced(conn, advisory.ConsumerEvent, destination=queue)
    conn.session().consumer(queue).close()
    assert [each.destination for each in until(events, advisory.ConsumerStopped)] == [queue] * 2


def test_a_durable_subscription_stops_and_is_removed(connect, broker, name):
    conn = connect(broker, client_id=f"{name}.id")
    events = synced(conn, advisory.ConsumerEvent, destination=Topic(name))
    session = conn.session()
    session.consumer(Topic(name), durable="daily.news").close()
    session.unsubscribe("daily.news")
    seen = until(events, advisory.SubscriptionRemoved)
    assert names(seen) == ["ConsumerStarted", "ConsumerStopped", "SubscriptionRemoved"]
    assert {(e.destination, e.client_id, e.durable) for e in seen} == {
        (Topic(name), f"{name}.id", "daily.news")
    }


def test_temporary_destinations_name_their_maker(conn, broker, name):
    events = synced(conn, advisory.DestinationEvent)
    with java.connect(broker.url, client_id=name) as other:
        session = other.createSession(False, 1)
        queue = amqfast.TemporaryQueue(session.createTemporaryQueue().getQueueName())
        topic = amqfast.TemporaryTopic(session.createTemporaryTopic().getTopicName())
        for made in (queue, topic):
            assert expect(events, advisory.DestinationAdded, destination=made).client_id == name
    removed = [expect(events, advisory.DestinationRemoved, client_id=name) for _ in range(2)]
    assert {event.destination for event in removed} == {queue, topic}


def test_a_listener_gets_the_events_until_the_stream_is_closed(conn, name):
    heard = SimpleQueue()
    with conn.advisories(advisory.DestinationEvent, destination=name, listener=heard.put) as events:
        conn.session().consumer(name).close()
        conn.delete(name)
        seen = [heard.get(timeout=20) for _ in range(3)]
        assert sorted(names(seen)) == ["DestinationAdded", "DestinationRemoved", "Synced"]
    assert events.closed


def test_closing_ends_iteration(conn):
    events = conn.advisories()
    conn.close()
    assert list(events) == []
    with pytest.raises(amqfast.Closed):
        conn.advisories()


def test_a_connection_that_fails_for_good_raises_in_the_reader(connect, broker):
    with Proxy(broker.url) as proxy:
        events = synced(connect(proxy.url, reconnect=False))
        proxy.cut()
        with pytest.raises(amqfast.ConnectionLost):
            list(events)


def test_watchers_show_nothing_of_their_own(conn, connect, broker, name):
    events = synced(conn)
    other = connect(broker, client_id=name)
    other.presence(name).close()
    synced(other)
    snapshot = other.topology().snapshot()
    other.close()
    seen = until(events, advisory.ConnectionClosed, client_id=name)
    assert names(e for e in seen if e.client_id == name) == ["ConnectionOpened", "ConnectionClosed"]
    entities = snapshot.consumers + snapshot.producers + snapshot.destinations
    assert not [each for each in entities if each.client_id in (name, conn.client_id)]
