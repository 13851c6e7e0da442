"""The names of Classic's advisory topics, for plain consumers.

A builder takes a destination, which may be a wildcard. For a composite it gives the composite of
its members' topics.
"""

from amqfast.destinations import Destination, Topic, as_destination

PREFIX = "ActiveMQ.Advisory."


def _kind(destination: Destination) -> str:
    return "Topic" if destination.is_topic else "Queue"


def _exact_kind(destination: Destination) -> str:
    return "Temp" * destination.is_temporary + _kind(destination)


def _about(stem: str, destination: Destination | str, *, exact: bool = True) -> Topic:
    """Only some topics tell temporary destinations apart: those that are `exact`."""
    kind = _exact_kind if exact else _kind
    members = as_destination(destination).members
    return Topic(",".join(f"{PREFIX}{stem}.{kind(member)}.{member.name}" for member in members))


def connection_topic() -> Topic:
    """Connections that open and close."""
    return Topic(f"{PREFIX}Connection")


def destination_topic(destination: Destination | type[Destination] | str) -> Topic:
    """Destinations of this kind that are added and removed. Takes a class too, such as `Queue`."""
    example = destination(">") if isinstance(destination, type) else as_destination(destination)
    kinds = dict.fromkeys(map(_exact_kind, example.members))
    return Topic(",".join(PREFIX + kind for kind in kinds))


def consumer_topic(destination: Destination | str) -> Topic:
    """Consumers that start and stop, and durable subscriptions that are deleted."""
    return _about("Consumer", destination, exact=False)


def producer_topic(destination: Destination | str | None) -> Topic:
    """Producers that start and stop. `None` stands for those without a destination."""
    if destination is None:
        return Topic(f"{PREFIX}Producer.Anonymous")
    return _about("Producer", destination, exact=False)


def virtual_consumer_topic(destination: Destination | str) -> Topic:
    """Demand for a virtual destination that comes and goes."""
    return _about("VirtualDestination.Consumer", destination, exact=False)


def expired_topic(destination: Destination | str) -> Topic:
    """Messages that expire."""
    return _about("Expired", destination, exact=False)


def no_consumer_topic(destination: Destination | str) -> Topic:
    """Non-persistent messages that find no consumer."""
    return _about("NoConsumer", destination, exact=False)


def dead_lettered_topic(destination: Destination | str) -> Topic:
    """Messages that go from this destination to a dead-letter queue."""
    return _about("MessageDLQd", destination)


def delivered_topic(destination: Destination | str) -> Topic:
    """Messages that arrive at the broker."""
    return _about("MessageDelivered", destination)


def dispatched_topic(destination: Destination | str) -> Topic:
    """Messages that are sent to a consumer."""
    return _about("MessageDispatched", destination)


def consumed_topic(destination: Destination | str) -> Topic:
    """Messages that are acknowledged."""
    return _about("MessageConsumed", destination)


def discarded_topic(destination: Destination | str) -> Topic:
    """Messages that are dropped from a slow subscriber's backlog."""
    return _about("MessageDiscarded", destination)


def slow_consumer_topic(destination: Destination | str) -> Topic:
    """Consumers that fall behind."""
    return _about("SlowConsumer", destination)


def fast_producer_topic(destination: Destination | str) -> Topic:
    """Producers that send into full memory."""
    return _about("FastProducer", destination)


def full_topic(destination: Destination | str) -> Topic:
    """Limits that a send runs into."""
    return _about("FULL", destination)


def master_broker_topic() -> Topic:
    """The broker's becoming the master."""
    return Topic(f"{PREFIX}MasterBroker")


def network_bridge_topic() -> Topic:
    """Network bridges that start and stop."""
    return Topic(f"{PREFIX}NetworkBridge")


def forward_failure_topic() -> Topic:
    """Messages that a network bridge fails to forward."""
    return Topic(f"{PREFIX}NetworkBridge.ForwardFailure")
