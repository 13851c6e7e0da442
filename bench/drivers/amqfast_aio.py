"""amqfast's asyncio interface, at its defaults, on the standard event loop."""

import asyncio

import amqfast.aio
from bench.drivers.amqfast_blocking import BATCH, advisory_listener, weigh_advisories
from bench.drivers.job import serve


async def weigh_stream(consumer, count):
    total = 0
    async for message in consumer:
        total += len(message.properties["originBrokerName"])
        if (destination := getattr(message.data_structure, "destination", None)) is not None:
            total += len(destination.name)
        if not (count := count - 1):
            break
    return total


async def replay(job, conn):
    session = await conn.session()
    consumer = await session.consumer(amqfast.Topic(job.destination))
    job.start()
    job.stop(await weigh_stream(consumer, job.count))


async def replay_listener(job, conn):
    session, result = await conn.session(), asyncio.Future()
    listener = advisory_listener(job.count, result.set_result)
    await session.consumer(amqfast.Topic(job.destination), listener=listener)
    job.start()
    job.stop(await result)


async def replay_batch(job, conn):
    session = await conn.session()
    consumer = await session.consumer(amqfast.Topic(job.destination))
    total, left = 0, job.count
    job.start()
    while left:
        batch = await consumer.receive_batch(BATCH)
        total += weigh_advisories(batch)
        left -= len(batch)
    job.stop(total)


async def replay_events(job, conn):
    events = await conn.advisories()
    while not isinstance(await events.receive(), amqfast.advisory.Synced):
        pass
    total, left = 0, job.count
    job.start()
    async for event in events:
        destination = getattr(event, "destination", None)
        total += len(event.client_id if destination is None else destination.name)
        if not (left := left - 1):
            break
    job.stop(total)


async def drain(job, conn):
    session = await conn.session()
    total, left = 0, job.count
    job.start()
    async for message in await session.consumer(job.destination):
        total += len(message.body) + message.properties["seq"]
        if not (left := left - 1):
            break
    job.stop(total)


async def send(job, conn):
    session = await conn.session()
    producer = await session.producer(job.destination)
    body, fixed = job.body(), job.fixed_properties()
    job.start()
    for seq in range(job.count):
        await producer.send(body, properties=fixed | {"seq": seq}, persistent=False)
    await producer.flush()
    await session.temporary_queue()  # answered only after every send before it
    job.stop()


async def send_many(job, conn):
    session = await conn.session()
    producer = await session.producer(job.destination)
    body, fixed = job.body(), job.fixed_properties()
    job.start()
    for batch in job.batches():
        await producer.send_many([body] * len(batch), properties=fixed | {"seq": batch.start})
    job.stop()


async def request(job, conn):
    session, body = await conn.session(), job.body()
    for add in job.round_trips():
        reply = await session.request(job.destination, body, timeout=30, persistent=False)
        add(len(reply.body))


async def run(job):
    async with amqfast.aio.connect(job.url) as conn:
        await globals()[job.action](job, conn)


if __name__ == "__main__":
    serve(lambda job: asyncio.run(run(job)))
