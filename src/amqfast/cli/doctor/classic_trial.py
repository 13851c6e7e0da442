"""Causing those of Classic's optional events that are harmless to cause.

It takes a new queue and a new topic: the policies for those don't apply to temporary ones. No
message is persistent, expires or is discarded, so none can become a dead letter.
"""

import secrets
from collections.abc import Iterator
from contextlib import suppress

import amqfast
from amqfast import advisory
from amqfast.cli._kinds import Kind
from amqfast.cli.doctor.findings import (
    Finding,
    Status,
    about,
    denial,
    events_so_far,
    receive,
    replay,
)

FLAGS: dict[Kind, str] = {
    advisory.MessageDelivered: "advisoryForDelivery",
    advisory.MessageDispatched: "advisoryForDispatched",
    advisory.MessageConsumed: "advisoryForConsumed",
    advisory.NoConsumer: "sendAdvisoryIfNoConsumers",
    advisory.SlowConsumer: "advisoryForSlowConsumers",
}

Verdicts = dict[Kind, bool | str]
"""For each kind, whether it came, or why it wasn't tried."""


def findings(
    conn: amqfast.Connection, prefix: str | None, timeout: float, refused: set[Kind]
) -> Iterator[Finding]:
    """One for each kind, or two where queues and topics differ."""
    if prefix is None:
        for_topics = for_queues = _untried("--passive allows no trial")
    elif advisory.ConsumerEvent in refused:
        for_topics = for_queues = _untried("a trial needs ConsumerEvent, to avoid other consumers")
    else:
        name = f"{prefix}amqfast-doctor-{secrets.token_hex(6)}"
        kinds = [kind for kind in FLAGS if kind not in refused]
        for_queues = _hold(conn, amqfast.Queue(name), kinds, timeout)
        for_topics = _hold(conn, amqfast.Topic(name), kinds, timeout)
    for kind in FLAGS:
        if for_queues[kind] == for_topics[kind]:
            yield _finding(conn, kind, for_queues[kind], None)
        else:
            yield _finding(conn, kind, for_queues[kind], "queues")
            yield _finding(conn, kind, for_topics[kind], "topics")


def _untried(reason: str) -> Verdicts:
    return dict.fromkeys(FLAGS, reason)


def _finding(
    conn: amqfast.Connection, kind: Kind, verdict: bool | str, only: str | None
) -> Finding:
    setting = f'{FLAGS[kind]}="true" on <policyEntry>'
    if isinstance(verdict, str):
        return about(kind, Status.UNKNOWN, setting, verdict, only)
    if verdict:
        return about(kind, Status.ON, only=only)
    link = conn.link_info
    too_old = link is not None and "5." < (link.provider_version or "") < "5.18"
    caveat = "it needs Classic 5.18" if too_old and kind is advisory.MessageDispatched else None
    return about(kind, Status.OFF, setting, caveat, only)


def _hold(
    conn: amqfast.Connection, place: amqfast.Destination, kinds: list[Kind], timeout: float
) -> Verdicts:
    # A NoConsumer advisory is the message itself, so the broker may raise advisories about it.
    unheard = advisory.no_consumer_topic(place)
    echoes = [advisory.delivered_topic(unheard), advisory.dispatched_topic(unheard)]
    try:
        with conn.advisories(advisory.ConsumerEvent, *kinds, destination=place) as feed:
            if others := replay(feed, timeout):
                return _untried(f"a consumer of {others[0].destination} would get its messages")
            may_go_unheard = _delete(conn, *echoes)
            try:
                seen = events_so_far(conn, feed, place, timeout)
                if any(getattr(event, "consumer_count", 0) > 1 for event in seen):
                    return _untried("an offline durable subscriber would get its messages")
                if may_go_unheard:
                    with conn.session() as session:
                        session.producer(place).send(None, persistent=False)
                _consume_slowly(conn, place, timeout)
                seen = events_so_far(conn, feed, place, timeout)
            finally:
                _delete(conn, place, *echoes)
    except amqfast.PermissionDenied as error:
        return _untried(f"{denial(error)}; --prefix moves the trial to other names")
    except (amqfast.BrokerError, amqfast.Timeout) as error:
        return _untried(f"the trial failed: {error}")
    verdicts: Verdicts = {kind: kind in map(type, seen) for kind in FLAGS}
    if not may_go_unheard:
        verdicts[advisory.NoConsumer] = "a trial needs the right to delete advisory topics"
    return verdicts


def _consume_slowly(conn: amqfast.Connection, place: amqfast.Destination, timeout: float) -> None:
    # On a topic, only a durable subscriber has its acknowledgements announced.
    durable = place.name if place.is_topic else None
    with conn.session("individual") as session:
        producer = session.producer(place)
        try:
            with session.consumer(place, prefetch=1, durable=durable) as consumer:
                for _ in range(3):
                    producer.send(None, persistent=False)
                producer.flush(timeout)
                for _ in range(3):
                    receive(consumer, timeout).ack()
        finally:
            if durable:
                with suppress(amqfast.InvalidDestination):
                    session.unsubscribe(durable)


def _delete(conn: amqfast.Connection, *places: amqfast.Destination) -> bool:
    """Each goes with its own advisory topics. Whoever may not delete one can't have made it."""
    try:
        for place in places:
            conn.delete(place, force=True)
    except amqfast.PermissionDenied:
        return False
    return True
