"""stompman."""

import asyncio

import stompman

from bench.drivers.job import Tally, serve
from bench.drivers.stomp_frames import REPLY_QUEUE, weigh_advisory, weigh_message

WAIT = 60


async def subscribe(client, destination, on_message):
    async def handler(frame):
        on_message(frame)

    await client.subscribe_with_manual_ack(destination, handler, ack="auto", receipt_timeout=WAIT)


async def tally(client, destination, count, weigh):
    """Subscribe, and return the future sum of the messages' weights."""
    result = asyncio.Future()
    total = Tally(count, result.set_result)
    await subscribe(client, destination, lambda frame: total.add(weigh(frame)))
    return result


async def confirm(client):
    """Return once the broker has handled everything sent before: a commit takes no receipt here."""
    await client.send(b"", "/topic/nobody", receipt_timeout=WAIT)


async def replay(job, client):
    result = await tally(client, f"/topic/{job.destination}", job.count, weigh_advisory)
    job.start()
    job.stop(await result)


async def drain(job, client):
    job.start()
    result = await tally(client, f"/queue/{job.destination}", job.count, weigh_message)
    job.stop(await result)


async def send(job, client):
    queue, body, fixed = f"/queue/{job.destination}", job.body().encode(), job.fixed_properties()
    job.start()
    for seq in range(job.count):
        await client.send(body, queue, add_content_length=False, headers=fixed | {"seq": str(seq)})
    await confirm(client)
    job.stop()


async def send_many(job, client):
    queue, body = f"/queue/{job.destination}", job.body().encode()
    fixed = job.fixed_properties() | {"persistent": "true"}
    job.start()
    for batch in job.batches():
        async with client.begin() as transaction:
            for _ in batch:
                headers = fixed | {"seq": str(batch.start)}
                await transaction.send(body, queue, add_content_length=False, headers=headers)
        await confirm(client)
    job.stop()


async def request(job, client):
    queue, body, replies = f"/queue/{job.destination}", job.body().encode(), asyncio.Queue()
    await subscribe(client, REPLY_QUEUE, replies.put_nowait)
    for number, add in enumerate(job.round_trips()):
        headers = {"reply-to": REPLY_QUEUE, "correlation-id": str(number)}
        await client.send(body, queue, add_content_length=False, headers=headers)
        add(len((await replies.get()).body))


class Finished(Exception):
    """Only an exception leaves a client that still has subscriptions."""


async def run(job):
    server = stompman.ConnectionParameters(job.host, job.port, "", "")
    heartbeat = stompman.Heartbeat(WAIT * 1000, WAIT * 1000)
    try:
        async with stompman.Client([server], heartbeat=heartbeat) as client:
            await globals()[job.action](job, client)
            raise Finished
    except* Finished:
        pass


if __name__ == "__main__":
    serve(lambda job: asyncio.run(run(job)))
