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
from amqfast.cli.doctor.findings import Finding, Status, about, denial, kinds_so_far, receive, replay

FLAGS: dict[Kind, str] = {
    advisory.MessageDelivered: "advisoryForDelivery",
    advisory.MessageDispatched: "advisoryForDispatched",
    advisory.MessageConsumed: "advisoryForConsumed",
    advisory.NoConsumer: "sendAdvisoryIfNoConsumers",
    advisory.SlowConsumer: "advisoryForSlowConsumers",
}
# Where topics have these, the broker also raises them about a NoConsumer advisory, on further
# topics that can't be deleted while anybody watches.
_ECHOES: set[Kind] = {advisory.MessageDelivered, advisory.MessageDispatched}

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
        trial = _Trial(conn, timeout, [kind for kind in FLAGS if kind not in refused])
        for_topics = trial.hold(amqfast.Topic(name))
        for_queues = trial.hold(amqfast.Queue(name))
    for kind in FLAGS:
        if for_queues[kind] == for_topics[kind]:
            yield _finding(conn, kind, for_queues[kind], None)
        else:
            yield _finding(conn, kind, for_queues[kind], "queues")
            yield _finding(conn, kind, for_topics[kind], "topics")


def _untried(reason: str) -> Verdicts:
    return dict.fromkeys(FLAGS, reason)


def _finding(conn: amqfast.Connection, kind: Kind, verdict: bool | str, only: str | None) -> Finding:
    setting = f'{FLAGS[kind]}="true" on <policyEntry>'
    if isinstance(verdict, str):
        return about(kind, Status.UNKNOWN, setting, verdict, only)
    if verdict:
        return about(kind, Status.ON, only=only)
    link = conn.link_info
    too_old = link is not None and "5." < (link.provider_version or "") < "5.18"
    caveat = "it needs Classic 5.18" if too_old and kind is advisory.MessageDispatched else None
    return about(kind, Status.OFF, setting, caveat, only)


class _Trial:
    """To be held on the topic first, which shows whether NoConsumer can be tried."""

    def __init__(self, conn: amqfast.Connection, timeout: float, kinds: list[Kind]) -> None:
        self._conn = conn
        self._timeout = timeout
        self._kinds = kinds
        self._free_of_echoes = False

    def hold(self, place: amqfast.Destination) -> Verdicts:
        conn = self._conn
        try:
            with conn.advisories(advisory.ConsumerEvent, *self._kinds, destination=place) as feed:
                if others := replay(feed, self._timeout):
                    return _untried(f"a consumer of {others[0].destination} would get its messages")
                try:
                    self._consume_slowly(place)
                    seen = kinds_so_far(conn, feed, place, self._timeout)
                    if place.is_topic:
                        self._free_of_echoes = _ECHOES.issubset(set(self._kinds) - seen)
                    if self._free_of_echoes:
                        with conn.session() as session:
                            session.producer(place).send(None, persistent=False)
                        seen |= kinds_so_far(conn, feed, place, self._timeout)
                finally:
                    feed.close()
                    self._remove(place)
        except amqfast.PermissionDenied as error:
            return _untried(f"{denial(error)}; --prefix moves the trial to other names")
        except (amqfast.BrokerError, amqfast.Timeout) as error:
            return _untried(f"the trial failed: {error}")
        verdicts: Verdicts = {kind: kind in seen for kind in FLAGS}
        if not self._free_of_echoes:
            verdicts[advisory.NoConsumer] = "a trial might leave advisory topics behind"
        return verdicts

    def _consume_slowly(self, place: amqfast.Destination) -> None:
        # On a topic, only a durable subscriber has its acknowledgements announced.
        durable = place.name if place.is_topic else None
        with self._conn.session("individual") as session:
            producer = session.producer(place)
            with session.consumer(place, prefetch=1, durable=durable) as consumer:
                for _ in range(3):
                    producer.send(None, persistent=False)
                producer.flush(self._timeout)
                for _ in range(3):
                    receive(consumer, self._timeout).ack()
            if durable:
                session.unsubscribe(durable)

    def _remove(self, place: amqfast.Destination) -> None:
        """The broker deletes a destination's subscriptions and advisory topics with it."""
        # The right to make a destination is the right to delete it.
        with suppress(amqfast.PermissionDenied):
            self._conn.delete(place)
        # Advisory topics may have a policy of their own, with echoes after all.
        unheard = advisory.no_consumer_topic(place)
        for echo in (advisory.delivered_topic(unheard), advisory.dispatched_topic(unheard)):
            with suppress(amqfast.BrokerError):
                self._conn.delete(echo)
