"""Filling a queue, and seeing what is left in it."""

from tests.support.waiting import eventually


def fill(conn, queue, count, **options):
    """Send `count` numbers as text, and return their ids."""
    with conn.session() as session:
        return session.producer(queue).send_many(map(str, range(count)), **options)


def drain(conn, queue, count):
    """The next `count` messages, which must be all there are."""
    with conn.session() as session:
        consumer = session.consumer(queue, prefetch=0 if count < 10 else None)
        messages = [consumer.receive(20) for _ in range(count)]
        assert None not in messages
        assert consumer.receive(0) is None
    return messages


def hold(conn, queue, **options):
    """A consumer that has taken one message and doesn't acknowledge it, and that message."""
    consumer = conn.session("client").consumer(queue, prefetch=0, **options)
    return consumer, eventually(lambda: consumer.receive(1))
