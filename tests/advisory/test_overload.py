"""Watchers that fall behind. The limits are scaled down, so that a test can reach them."""

import pytest

import amqfast
from amqfast import Topic, advisory
from amqfast.advisory import _classic, _watch
from tests.advisory.watching import expect, names, synced, until
from tests.support.proxy import Proxy

WINDOW = 400
BEYOND = 2 * WINDOW


@pytest.fixture
def session(classic, monkeypatch):
    monkeypatch.setattr(_classic, "WINDOW", WINDOW)
    with amqfast.connect(classic.url) as conn:
        yield conn.session()


def test_a_watcher_that_stops_reading_its_socket_gets_a_gap(connect, classic, session, name):
    with Proxy(classic.url) as proxy:
        conn = connect(proxy.url)
        events = synced(conn, advisory.ConsumerEvent, destination=Topic(name))
        conn.ping()
        proxy.hold("down")
        session.consumer(Topic(name))
        for _ in range(BEYOND // 2):
            session.consumer(Topic(name)).close()
        session.consumer(Topic(name))
        proxy.resume()
        seen = until(events, advisory.Gap)
        assert len(seen) < BEYOND
        assert "behind" in seen[-1].reason
        assert names(until(events, advisory.Synced)) == ["ConsumerStarted"] * 2 + ["Synced"]
        assert conn.stats.reconnects == 0


def test_neither_a_long_replay_nor_steady_load_is_a_gap(classic, session, name):
    consumers = [session.consumer(Topic(name)) for _ in range(BEYOND)]
    with amqfast.connect(classic.url) as conn:
        events = conn.advisories(advisory.ConsumerEvent, destination=Topic(name))
        assert names(until(events, advisory.Synced)) == ["ConsumerStarted"] * BEYOND + ["Synced"]
        for consumer in consumers:
            consumer.close()
            assert isinstance(events.receive(20), advisory.ConsumerStopped)


def test_deleted_topics_do_not_clog_the_window(classic, session):
    with amqfast.connect(classic.url) as conn, amqfast.connect(classic.url) as other:
        events, session = synced(conn), other.session()
        for _ in range(WINDOW):
            queue = session.temporary_queue()
            session.consumer(queue).close()
            other.delete(queue)
            assert "Gap" not in names(until(events, advisory.DestinationRemoved, destination=queue))


def test_a_stalled_reader_costs_bounded_memory(conn, name, monkeypatch):
    monkeypatch.setattr(_watch, "BACKLOG_LIMIT", 30_000)
    events = synced(conn, advisory.ConsumerEvent, destination=Topic(name))
    witness = conn.presence(Topic(f"{name}.last"))
    session = conn.session()
    for _ in range(100):
        session.consumer(Topic(name)).close()
    session.consumer(Topic(name))
    session.consumer(Topic(f"{name}.last"))
    assert witness.wait(20)
    seen = until(events, advisory.Gap)
    assert 10 < len(seen) < 100
    assert "unread" in seen[-1].reason
    assert expect(events, advisory.Event).replayed
    assert isinstance(events.receive(20), advisory.Synced)
