"""What a user's strict mypy sees. This file is checked, and never run."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, assert_type

import amqfast
from amqfast import Destination, Message, advisory, aio, commands
from amqfast.management import QueueInfo, Subscription


def blocking() -> None:
    with amqfast.connect() as conn, conn.session() as session:
        assert_type(conn, amqfast.Connection)
        assert_type(session.producer("a").send("x", priority=9), str)
        assert_type(session.producer("a").send_many(["x"]), list[str])
        assert_type(session.request("a", "x", timeout=1), Message)
        assert_type(session.temporary_queue(), amqfast.TemporaryQueue)
        with session.consumer("a", prefetch=1) as consumer:
            assert_type(consumer.receive(1), Message | None)
            assert_type(consumer.receive_batch(10), list[Message])
            for message in consumer:
                assert_type(message.properties, Mapping[str, Any])
                assert_type(message.timestamp, datetime | None)
        assert_type(conn.advisories().receive(), advisory.Event | None)
        assert_type(conn.presence("a").count, int)
        assert_type(conn.topology().snapshot().consumers, tuple[advisory.ConsumerStarted, ...])
        assert_type(conn.management().queues(), list[QueueInfo])
        assert_type(conn.management().subscriptions(), list[Subscription])


async def asynchronous() -> None:
    assert_type(await aio.connect(), aio.Connection)
    async with aio.connect() as conn, conn.session() as session:
        assert_type(session, aio.Session)
        producer = await session.producer("a")
        assert_type(await producer.send("x"), str)
        async with session.consumer("a") as consumer:
            assert_type(await consumer.receive(1), Message | None)
            async for message in consumer:
                assert_type(message, Message)
        async for browsed in session.browse("a"):
            assert_type(browsed, Message)
        async for event in conn.advisories():
            assert_type(event, advisory.Event)
        assert_type(await conn.topology(), aio.Topology)
        assert_type(await (await conn.presence("a")).wait(1), bool)
        assert_type(await conn.management().purge("a"), int)


def matching(event: advisory.Event) -> None:
    assert_type(event.destination, Destination | None)
    match event:
        case advisory.ConsumerStarted(destination=where, client_id=who, info=info):
            assert_type(where, Destination)
            assert_type(who, str | None)
            assert_type(info, commands.ConsumerInfo)
        case advisory.MessageEvent(original=original):
            assert_type(original, Message | None)


def mistakes(session: amqfast.Session, conn: amqfast.Connection) -> None:
    """Strict mypy reports an `ignore` that has no error to hide."""
    session.producer("a").send("x", prority=9)  # type: ignore[call-arg]
    session.consumer("a", prefetch="1")  # type: ignore[arg-type]
    conn.session("automatic")  # type: ignore[arg-type]
