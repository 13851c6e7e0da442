"""Filling and emptying queues: a marker message shows that nothing else comes, with no wait.

`where` is a connection, or a broker to which a new connection is made.
"""

from contextlib import ExitStack, contextmanager

import amqfast
from amqfast import RedeliveryPolicy
from amqfast.testing import Broker
from tests.support.waiting import eventually

PATIENCE = 20
MARKER = "marker"
AT_ONCE = RedeliveryPolicy(delay=0)


def numbers(*bounds):
    return [str(number) for number in range(*bounds)]


def bodies(messages):
    return [message.body for message in messages]


def take(consumer, count):
    """Exactly `count` messages."""
    __tracebackhide__ = True
    messages = []
    while len(messages) < count:
        batch = consumer.receive_batch(count - len(messages), PATIENCE)
        assert batch, f"only {len(messages)} of {count} messages came: {bodies(messages)[-20:]}"
        messages += batch
    return messages


def one(consumer):
    __tracebackhide__ = True
    return take(consumer, 1)[0]


def until_marker(consumer):
    messages = []
    while (message := one(consumer)).body != MARKER:
        messages.append(message)
    return messages


@contextmanager
def _session(where, *arguments, **options):
    with ExitStack() as stack:
        if isinstance(where, Broker):
            where = stack.enter_context(amqfast.connect(where.url))
        yield stack.enter_context(where.session(*arguments, **options))


def fill(where, destination, bodies, properties=None, **options):
    """Send the bodies, and return their ids. `properties` may be a function of the body."""
    varying = callable(properties)
    with _session(where, transacted=varying) as session:
        producer = session.producer(destination)
        if not varying:
            return producer.send_many(bodies, properties=properties, **options)
        ids = [producer.send(body, properties=properties(body), **options) for body in bodies]
        session.commit()
        return ids


def left_in(where, queue):
    """Consume all that a queue holds."""
    with _session(where) as session:
        consumer, producer = session.consumer(queue), session.producer(queue)
        for persistent in False, True:  # Classic keeps the order only within each kind
            producer.send(MARKER, persistent=persistent, priority=0)
        return until_marker(consumer) + until_marker(consumer)


def bodies_in(where, queue):
    return bodies(left_in(where, queue))


def hold(conn, queue, **options):
    """A consumer that has taken one message and doesn't acknowledge it, and that message."""
    consumer = conn.session("client").consumer(queue, prefetch=0, **options)
    return consumer, eventually(lambda: consumer.receive(1))


def fail(where, queue, bodies, cause, **options):
    """Have the broker dead-letter these messages."""
    fill(where, queue, bodies, **options)
    with _session(where, "individual") as session:
        consumer = session.consumer(queue)
        for _ in bodies:
            one(consumer).reject(cause, redeliver=False)


def dead_letter_queue(kind):
    return "DLQ" if kind == "artemis" else "ActiveMQ.DLQ"


def dead_letter(conn, message_id):
    """Consume the shared dead-letter queue up to one message."""
    with conn.session() as session:
        consumer = session.consumer(dead_letter_queue(conn.broker_kind))
        while (message := one(consumer)).id != message_id:
            pass
        return message


def own_properties(properties):
    """Without the one that Artemis adds."""
    return {name: value for name, value in properties.items() if name != "__AMQ_CID"}
