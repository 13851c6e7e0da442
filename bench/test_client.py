"""The cost of consuming and sending through the public interface, against the replay server."""

import asyncio
from itertools import islice
from queue import SimpleQueue

import pytest

import amqfast
import amqfast.aio
from bench.drivers import amqfast_aio
from bench.drivers import amqfast_blocking as driver
from bench.stage import REPLAY_TOPIC, Stage

LAPS = 20
SENDS = 10_000
ROUNDS = {"rounds": 15, "warmup_rounds": 2}


@pytest.fixture(scope="module")
def server():
    with Stage(seed=1, tape_length=2000) as stage:
        yield stage.replay


@pytest.fixture
def conn(server):
    with amqfast.connect(server.url_for("tcp")) as connection:
        yield connection


@pytest.fixture
def replay(benchmark, server):
    """Time `consume(count)` on that many advisories, and check the sum that it returns."""

    def run(consume, *, events=False):
        count = LAPS * server.lap
        server.load()

        def play_and_consume():
            server.play(count)
            assert consume(count) == server.checksum(count, events=events)

        benchmark.pedantic(play_and_consume, **ROUNDS)

    return run


def test_iterate(replay, conn):
    consumer = conn.session().consumer(amqfast.Topic(REPLAY_TOPIC))
    replay(lambda count: driver.weigh_advisories(islice(consumer, count)))


def test_receive_batch(replay, conn):
    consumer = conn.session().consumer(amqfast.Topic(REPLAY_TOPIC))
    replay(lambda count: driver.weigh_batches(consumer, count))


def test_listener(replay, conn, server):
    totals = SimpleQueue()
    listener = driver.advisory_listener(LAPS * server.lap, totals.put)
    conn.session().consumer(amqfast.Topic(REPLAY_TOPIC), listener=listener)
    replay(lambda count: totals.get())


def test_typed_events(replay, conn):
    events = driver.synced_events(conn)
    replay(lambda count: driver.weigh_events(islice(events, count)), events=True)


def test_iterate_in_asyncio(replay, server):
    async def subscribe():
        conn = await amqfast.aio.connect(server.url_for("tcp"))
        session = await conn.session()
        return conn, await session.consumer(amqfast.Topic(REPLAY_TOPIC))

    with asyncio.Runner() as runner:
        conn, consumer = runner.run(subscribe())
        replay(lambda count: runner.run(amqfast_aio.weigh_stream(consumer, count)))
        runner.run(conn.close())


@pytest.mark.parametrize(
    "body",
    ["x" * 256, "é中" * 128, {f"k{i}": i for i in range(16)}],
    ids=["ascii", "non-ascii", "map"],
)
def test_send(benchmark, conn, body):
    producer = conn.session().producer("sink")

    def send():
        for seq in range(SENDS):
            last = producer.send(body, properties={"region": "eu", "seq": seq}, persistent=False)
        producer.flush()
        return last

    assert benchmark.pedantic(send, **ROUNDS).startswith("ID:")
