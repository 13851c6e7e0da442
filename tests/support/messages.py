"""Receiving in tests: a marker message shows that nothing else comes, with no wait."""

from amqfast import RedeliveryPolicy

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


def left_in(conn, queue):
    """Consume all that a queue holds."""
    with conn.session() as session:
        consumer, producer = session.consumer(queue), session.producer(queue)
        for persistent in False, True:  # Classic keeps the order only within each kind
            producer.send(MARKER, persistent=persistent)
        return until_marker(consumer) + until_marker(consumer)


def dead_letter(conn, message_id):
    """Consume the shared dead-letter queue up to one message."""
    with conn.session() as session:
        consumer = session.consumer("DLQ" if conn.broker_kind == "artemis" else "ActiveMQ.DLQ")
        while (message := one(consumer)).id != message_id:
            pass
        return message


def own_properties(properties):
    """Without the one that Artemis adds."""
    return {name: value for name, value in properties.items() if name != "__AMQ_CID"}
