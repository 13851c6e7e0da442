"""amqfast's blocking interface, at its defaults."""

from itertools import islice
from queue import SimpleQueue

import amqfast
from bench.drivers.job import serve

BATCH = 1000


def weigh_advisories(messages):
    total = 0
    for message in messages:
        total += len(message.properties["originBrokerName"])
        if (destination := getattr(message.data_structure, "destination", None)) is not None:
            total += len(destination.name)
    return total


def advisory_listener(count, finish):
    """`weigh_advisories` as a listener, written out: one more call would be a tenth of the work."""
    total, left = 0, count

    def listener(message):
        nonlocal total, left
        total += len(message.properties["originBrokerName"])
        if (destination := getattr(message.data_structure, "destination", None)) is not None:
            total += len(destination.name)
        if not (left := left - 1):
            finish(total)
            total, left = 0, count

    return listener


def weigh_batches(consumer, count):
    total = 0
    while count:
        batch = consumer.receive_batch(BATCH)
        total += weigh_advisories(batch)
        count -= len(batch)
    return total


def weigh_events(events):
    total = 0
    for event in events:
        destination = getattr(event, "destination", None)
        total += len(event.client_id if destination is None else destination.name)
    return total


def synced_events(conn):
    events = conn.advisories()
    while not isinstance(events.receive(), amqfast.advisory.Synced):
        pass
    return events


def replay(job, conn):
    consumer = conn.session().consumer(amqfast.Topic(job.destination))
    job.start()
    job.stop(weigh_advisories(islice(consumer, job.count)))


def replay_listener(job, conn):
    session, result = conn.session(), SimpleQueue()
    listener = advisory_listener(job.count, result.put)
    for _ in range(job.consumers):
        session.consumer(amqfast.Topic(job.destination), listener=listener)
    job.start()
    job.stop(result.get())


def replay_batch(job, conn):
    consumer = conn.session().consumer(amqfast.Topic(job.destination))
    job.start()
    job.stop(weigh_batches(consumer, job.count))


def replay_events(job, conn):
    events = synced_events(conn)
    job.start()
    job.stop(weigh_events(islice(events, job.count)))


def drain(job, conn):
    session, total = conn.session(), 0
    job.start()
    for message in islice(session.consumer(job.destination), job.count):
        total += len(message.body) + message.properties["seq"]
    job.stop(total)


def send(job, conn):
    session = conn.session()
    producer = session.producer(job.destination)
    body, fixed, compress = job.body(), job.fixed_properties(), bool(job.compress)
    job.start()
    for seq in range(job.count):
        producer.send(body, properties=fixed | {"seq": seq}, persistent=False, compress=compress)
    producer.flush()
    session.temporary_queue()  # answered only after every send before it
    job.stop()


def send_many(job, conn):
    producer = conn.session().producer(job.destination)
    body, fixed = job.body(), job.fixed_properties()
    job.start()
    for batch in job.batches():
        producer.send_many([body] * len(batch), properties=fixed | {"seq": batch.start})
    job.stop()


def request(job, conn):
    session, body = conn.session(), job.body()
    for add in job.round_trips():
        add(len(session.request(job.destination, body, timeout=30, persistent=False).body))


def tls_context(job):
    if not job.ca:
        return None
    import ssl

    return ssl.create_default_context(cafile=job.ca)


def run(job):
    with amqfast.connect(job.url, ssl=tls_context(job)) as conn:
        globals()[job.action](job, conn)


if __name__ == "__main__":
    serve(run)
