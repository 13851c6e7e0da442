"""Filling and inspecting queues, for the tests of the commands."""

import amqfast


def fill(broker, destination, bodies, properties=lambda body: None, **options):
    with amqfast.connect(broker.url) as conn:
        session = conn.session(transacted=True)
        producer = session.producer(destination)
        for body in bodies:
            producer.send(body, properties=properties(body), **options)
        session.commit()


def numbered(count, start=0):
    return [str(number) for number in range(start, start + count)]


def drain(broker, queue):
    """Consume the queue, up to a last message of our own."""
    with amqfast.connect(broker.url) as conn:
        session = conn.session()
        last = session.producer(queue).send(priority=0)
        found = []
        with session.consumer(queue) as consumer:
            while (message := consumer.receive(timeout=30)).id != last:
                found.append(message)
        return found


def bodies_in(broker, queue):
    return [message.body for message in drain(broker, queue)]


def dead_letter_queue(broker):
    return "DLQ" if broker.kind == "artemis" else "ActiveMQ.DLQ"


def fail(broker, queue, bodies, cause, **options):
    """Have the broker dead-letter these messages."""
    fill(broker, queue, bodies, **options)
    with amqfast.connect(broker.url) as conn:
        consumer = conn.session("individual").consumer(queue)
        for _ in bodies:
            consumer.receive(timeout=30).reject(cause, redeliver=False)
