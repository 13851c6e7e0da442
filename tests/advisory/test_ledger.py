"""Races, oddities and volume, played from a tape."""

import json
import sys
import tracemalloc
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import amqfast
from amqfast import Queue, TemporaryQueue, advisory, commands
from tests.advisory.tape import Tape, advise
from tests.advisory.watching import expect, names, synced, until

PEER = commands.ConnectionId("ID:peer:1")


def opened(client_id="peer", **options):
    info = commands.ConnectionInfo(connection_id=PEER, client_id=client_id)
    return advise("Connection", info, **options)


def started(number, where=None, peer=PEER.value, **options):
    where = where or Queue("q")
    info = commands.ConsumerInfo(
        consumer_id=commands.ConsumerId(peer, 1, number), destination=where
    )
    return advise(f"Consumer.Queue.{where.name}", info, {"consumerCount": 1}, **options)


def stopped(number, name="q", peer=PEER.value):
    info = commands.RemoveInfo(object_id=commands.ConsumerId(peer, 1, number))
    return advise(f"Consumer.Queue.{name}", info, {"consumerCount": 0})


def changed(where, operation, **options):
    info = commands.DestinationInfo(connection_id=PEER, destination=where, operation_type=operation)
    return advise("TempQueue" if where.is_temporary else "Queue", info, **options)


CLOSED = advise("Connection", commands.RemoveInfo(object_id=PEER))


def played(*advisories, **options):
    with Tape(advisories, **options) as tape, amqfast.connect(tape.url) as conn:
        return until(conn.advisories(), advisory.Synced)[:-1]


def test_a_start_that_is_live_and_replayed_comes_once():
    events = played(opened(), started(1), opened(replayed=True), started(1, replayed=True))
    assert names(events) == ["ConnectionOpened", "ConsumerStarted"]


def test_a_replay_after_its_stop_is_dropped():
    stops = [stopped(1), changed(Queue("q"), 1), CLOSED]
    ghosts = [
        opened(replayed=True),
        changed(Queue("q"), 0, replayed=True),
        started(1, replayed=True),
        started(2, replayed=True),
    ]
    assert names(played(*stops, *ghosts)) == [
        "ConsumerStopped",
        "DestinationRemoved",
        "ConnectionClosed",
    ]


def test_a_consumer_that_overtakes_its_connection_is_joined_to_it():
    consumer, _ = played(started(1), opened(replayed=True))
    assert consumer.client_id == "peer"


def test_a_stop_without_a_start_reads_its_topic():
    _, stop = played(opened(), stopped(7, "a&sbquo;é"))
    assert (stop.destination, stop.client_id, stop.info) == (Queue("a,é"), "peer", None)
    assert stop.consumer_id == "ID:peer:1:1:7"


def test_stops_that_the_broker_omits_are_implied():
    temporary = TemporaryQueue("ID:peer:1:5")
    before = [opened(), changed(temporary, 0), started(1, temporary), started(2)]
    events = played(*before, changed(temporary, 1), CLOSED)[len(before) :]
    assert [(type(event), event.destination, event.client_id) for event in events] == [
        (advisory.ConsumerStopped, temporary, "peer"),
        (advisory.DestinationRemoved, temporary, "peer"),
        (advisory.ConsumerStopped, Queue("q"), "peer"),
        (advisory.ConnectionClosed, None, "peer"),
    ]


def test_what_is_unknown_or_malformed_is_an_unknown_advisory():
    odd = [
        advise("Novelty.Queue.q"),
        advise("Connection"),
        advise("Connection", commands.ConnectionInfo()),
        advise("Queue", commands.DestinationInfo()),
        advise("Consumer.Queue.q", commands.ProducerInfo()),
        advise("Consumer.Queue.q", commands.ConsumerInfo(consumer_id=commands.ConsumerId("a"))),
        advise("MessageDelivered.Heap.q"),
        advise("MessageDelivered.Queue."),
        advise("NetworkBridge", commands.RemoveInfo()),
    ]
    events = played(*odd)
    assert names(events) == ["UnknownAdvisory"] * len(odd)
    assert [event.topic for event in events] == [each.destination for each in odd]


def test_a_peer_that_ignores_pulls_still_syncs():
    assert names(played(opened(), markers=False)) == ["ConnectionOpened"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.text(min_size=1))
def test_json_is_the_dict_in_ascii(client_id):
    for event in played(opened(client_id), started(1), stopped(1), advise("FULL.Queue.q")):
        assert event.to_json().isascii()
        assert json.loads(event.to_json()) == event.to_dict()
        assert event.to_dict()["time"] == event.time.isoformat(timespec="milliseconds")
        assert event.to_dict().get("client_id", client_id) == client_id


def test_events_are_immutable_and_come_only_from_streams():
    (event,) = played(opened())
    with pytest.raises(AttributeError):
        event.client_id = "other"
    with pytest.raises(TypeError, match="advisories"):
        advisory.ConnectionOpened()
    assert repr(event) == "ConnectionOpened(connection_id='ID:peer:1', client_id='peer')"


def test_a_million_starts_and_stops_leave_memory_flat():
    laps, pairs = 1000, 500
    with Tape([opened()]) as tape, amqfast.connect(tape.url) as conn:
        events = synced(conn)
        lap = tape.encode(
            step
            for number in range(pairs)
            for step in (
                started(number, TemporaryQueue(f"t{number}#0000"), f"ID:{number}#0000"),
                stopped(number, f"t{number}#0000", f"ID:{number}#0000"),
            )
        )
        for number in range(laps):
            if number == laps // 10:
                blocks = sys.getallocatedblocks()
            tape.play(lap.replace(b"#0000", b"#%04d" % number))  # no id comes twice
            *_, last = islice(events, 2 * pairs)
            assert last.info.destination == TemporaryQueue(f"t{pairs - 1}#{number:04}")
        assert sys.getallocatedblocks() - blocks < 5000
        tape.play(tape.encode([CLOSED]))
        assert expect(events, advisory.Event).client_id == "peer"


def test_a_topology_of_100_000_consumers_is_small_and_changes_in_place():
    def play(steps, laps):
        lap = tape.encode(steps)
        for number in range(laps):
            tape.play(lap.replace(b"#0000", b"#%04d" % number))
        conn.ping()

    with Tape([opened()]) as tape, amqfast.connect(tape.url) as conn:
        topology, peer = conn.topology(), "ID:peer#0000"
        starts = [started(number, Queue(f"q{number}"), peer) for number in range(1000)]
        stops = [stopped(number, f"q{number}", peer) for number in range(1000)]
        tracemalloc.start()
        try:
            play(starts, 100)
            size, _ = tracemalloc.get_traced_memory()
            tracemalloc.reset_peak()
            play([stops[0], starts[0]], 100)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert len(topology.snapshot().consumers) == 100_000
        assert size < 100_000 * 1500
        assert peak - size < 100_000 * 4  # less than any copy of the model would take
        play(stops, 100)
        assert topology.snapshot().consumers == ()
