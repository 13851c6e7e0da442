"""What only asyncio can do to the client: cancel it, and use it from many tasks."""

import asyncio
import random
from contextlib import suppress

import pytest

from amqfast import aio
from tests.aio.looping import in_a_loop, left
from tests.support.messages import AT_ONCE, bodies, numbers


async def fill(session, queue, count):
    async with session.producer(queue) as producer:
        await producer.send_many(numbers(count))


async def cancelled_at_once(awaitable):
    task = asyncio.ensure_future(awaitable)
    await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@in_a_loop
async def test_everything_opens_by_await_or_async_with(url, name):
    conn = await aio.connect(url)
    async with conn, conn.session() as session:
        producer = await asyncio.create_task(session.producer(name))
        await producer.send_many(numbers(3))
        assert [message.body async for message in session.browse(name)] == numbers(3)
        async with session.consumer(name) as consumer:
            async for message in consumer:
                if message.body == "1":
                    break
        assert consumer.closed
        assert not producer.closed
    assert all(each.closed for each in (conn, session, producer))
    assert bodies(await left(url, name)) == ["2"]


@pytest.mark.parametrize("prefetch", [0, 3])
@in_a_loop
async def test_cancelling_receive_loses_no_message(url, name, prefetch):
    chance, received, cancelled = random.Random(1), [], 0
    async with aio.connect(url) as conn, conn.session() as session:
        consumer = await session.consumer(name, prefetch=prefetch)
        await cancelled_at_once(consumer.receive())
        await fill(session, name, 60)
        while len(received) < 60:
            task = asyncio.create_task(consumer.receive_batch(2))
            for _ in range(chance.randrange(4)):
                await asyncio.sleep(chance.choice([0, 0, 0.001]))
            task.cancel()
            try:
                received += await task
            except asyncio.CancelledError:
                cancelled += 1
    assert cancelled
    assert bodies(received) == numbers(60)
    assert await left(url, name) == []


@in_a_loop
async def test_a_cancelled_worker_gives_its_message_back(url, name):
    working = asyncio.Event()

    async def work():
        async with session.consumer(name) as consumer:
            async for _ in consumer:
                working.set()
                await asyncio.Future()

    async with aio.connect(url) as conn, conn.session() as session:
        await fill(session, name, 2)
        worker = asyncio.create_task(work())
        await working.wait()
        worker.cancel()
        with suppress(asyncio.CancelledError):
            await worker
    marks = [(each.body, each.redelivered) for each in await left(url, name)]
    assert marks == [("0", True), ("1", False)]


@in_a_loop
async def test_a_cancelled_opening_leaves_no_consumer_behind(url, name):
    async with aio.connect(url) as conn, conn.session() as session:
        await fill(session, name, 3)
        await cancelled_at_once(session.consumer(name))
        await conn.ping()
        assert [each.redelivered for each in await left(url, name)] == [False] * 3


@in_a_loop
async def test_a_cancelled_commit_goes_on(url, name):
    async with aio.connect(url) as conn, conn.session(transacted=True) as session:
        producer = await session.producer(name)
        await producer.send("first")
        await cancelled_at_once(session.commit())
        await producer.send("second")
        await session.commit()
    assert bodies(await left(url, name)) == ["first", "second"]


@in_a_loop
async def test_cancelled_sends_and_requests_leave_the_session_usable(url, name):
    async with aio.connect(url) as conn, conn.session() as session:
        producer = await session.producer(name)
        await cancelled_at_once(producer.send("single"))
        await cancelled_at_once(producer.send_many(["a", "b"]))
        await cancelled_at_once(session.request(f"{name}_echo", "abandoned"))
        await session.consumer(f"{name}_echo", listener=lambda asked: session.reply(asked, asked))
        assert (await session.request(f"{name}_echo", "wanted")).body == "wanted"
    assert bodies(await left(url, name)) == ["single", "a", "b"]


@in_a_loop
async def test_many_tasks_send_request_and_receive(url, name):
    async def echo(request):
        await session.reply(request, request.body)

    async def take_one():
        message = await consumer.receive()
        await asyncio.sleep(0)
        message.ack()
        return message.id

    async with aio.connect(url) as conn, conn.session("individual") as session:
        producer, consumer = await session.producer(name), await session.consumer(name)
        takers = asyncio.gather(*(take_one() for _ in range(100)))
        ids = await asyncio.gather(*map(producer.send, numbers(100)))
        assert sorted(await takers) == sorted(ids)

        async with conn.session() as server:
            await server.consumer(f"{name}_echo", listener=echo)
            asked = (session.request(f"{name}_echo", body) for body in numbers(300))
            assert bodies(await asyncio.gather(*asked)) == numbers(300)
    assert await left(url, name) == []


@in_a_loop
async def test_a_listener_is_done_only_when_its_coroutine_is(url, name):
    seen, done = [], asyncio.Event()

    async def listener(message):
        await asyncio.sleep(0)
        seen.append(message.body)
        if seen == ["0"]:
            raise asyncio.CancelledError  # something that it awaited was cancelled
        if message.body == "1":
            done.set()

    async with aio.connect(url) as conn, conn.session() as session:
        await fill(session, name, 2)
        await session.consumer(name, listener=listener, redelivery=AT_ONCE)
        await done.wait()
    assert seen == ["0", "0", "1"]
    assert await left(url, name) == []


@in_a_loop
async def test_ack_works_from_another_thread(url, name):
    async with aio.connect(url) as conn, conn.session("individual") as session:
        await fill(session, name, 1)
        consumer = await session.consumer(name, redelivery=AT_ONCE)
        first = await consumer.receive()
        again, _ = await asyncio.gather(consumer.receive(), asyncio.to_thread(first.reject))
        await asyncio.to_thread(again.ack)
    assert await left(url, name) == []
