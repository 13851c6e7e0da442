import time
import uuid
from contextlib import contextmanager

import amqfast
from tests.support.waiting import eventually


def fill(broker, destination, bodies):
    with amqfast.connect(broker.url) as connection:
        connection.session().producer(destination).send_many(bodies)


def drain(broker, queue):
    """What a queue holds, as a new connection sees it."""
    end, found = f"end-{uuid.uuid4()}", []
    with amqfast.connect(broker.url) as connection:
        session = connection.session()
        consumer = session.consumer(queue)
        for persistent in (True, False):  # Classic keeps the two kinds in separate lines
            session.producer(queue).send(end, persistent=persistent)
        for _ in range(2):
            while (message := consumer.receive(20)).body != end:
                found.append(message)
    return found


def bodies(messages):
    return [message.body for message in messages]


def reconnect(connection, cut):
    """Call `cut`, and wait until the connection is back."""
    before = connection.stats.reconnects
    cut()
    eventually(lambda: connection.stats.reconnects > before and connection.state == "connected")


def take_down(proxy, connection):
    proxy.refuse()
    proxy.cut()
    eventually(lambda: connection.state == "reconnecting")


@contextmanager
def takes(least, most):
    """`most` is far above the right time, and below that of the wrong behaviour."""
    start = time.monotonic()
    yield
    assert least <= time.monotonic() - start < most
