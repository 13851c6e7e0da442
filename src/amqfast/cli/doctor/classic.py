"""Which events Classic sends.

Its settings can't be read over OpenWire, and an event that is switched off is just silence. So
the doctor causes each event that is harmless to cause, on a queue and a topic of its own. They
can't be temporary ones, to which the policies for queues and topics don't apply.
"""

import secrets
from collections.abc import Iterator
from contextlib import suppress

import amqfast
from amqfast import advisory
from amqfast.cli._kinds import Kind, refusals
from amqfast.cli.doctor.findings import Finding, Status, about, denial, kinds_so_far, receive, replay
from amqfast.commands import ProducerInfo

_TEMPORARY = "temp-queue://>,temp-topic://>"
_SUPPORT = 'advisorySupport="true" on <broker>'
_ALWAYS: tuple[Kind, ...] = (
    advisory.ConnectionEvent,
    advisory.ConsumerEvent,
    advisory.ProducerEvent,
    advisory.DestinationEvent,
    advisory.MessageExpired,
    advisory.MessageDeadLettered,
    advisory.MasterBroker,
    advisory.BridgeEvent,
)
_TRIED: dict[Kind, str] = {
    advisory.MessageDelivered: "advisoryForDelivery",
    advisory.MessageDispatched: "advisoryForDispatched",
    advisory.MessageConsumed: "advisoryForConsumed",
    advisory.NoConsumer: "sendAdvisoryIfNoConsumers",
    advisory.SlowConsumer: "advisoryForSlowConsumers",
}
_NEEDS_FULL_MEMORY = "a trial would have to fill the broker's memory"
_UNTRIED: dict[Kind, tuple[str, str, str]] = {
    advisory.MessageDiscarded: (
        "advisoryForDiscardingMessages",
        "policyEntry",
        "a trial might leave dead letters",
    ),
    advisory.FastProducer: ("advisoryForFastProducers", "policyEntry", _NEEDS_FULL_MEMORY),
    advisory.DestinationFull: ("advisoryWhenFull", "policyEntry", _NEEDS_FULL_MEMORY),
    advisory.ForwardFailed: (
        "advisoryForFailedForward",
        "networkConnector",
        "a trial would have to make a bridge fail",
    ),
    advisory.VirtualConsumerEvent: (
        "useVirtualDestSubs",
        "broker",
        "a trial would need a virtual destination",
    ),
}
_PROBE_PREFIX = "amqfast-doctor-"


def examine(conn: amqfast.Connection, prefix: str | None, timeout: float) -> Iterator[Finding]:
    """`prefix` starts the names of the trial's destinations. `None` means no trial."""
    # The first takes the right to read every topic, and spares a large broker the replay.
    refused = refusals(conn, [advisory.UnknownAdvisory]) and refusals(
        conn, [*_ALWAYS, *_TRIED, *_UNTRIED]
    )
    temporaries = _temporaries(conn, timeout)
    silent = temporaries.status is Status.OFF or any(
        not isinstance(error, amqfast.PermissionDenied) for error in refused.values()
    )
    proven = temporaries.status is Status.ON or advisory.ConnectionEvent not in refused

    def hindered(finding: Finding) -> Finding:
        """What stands in the way of a kind comes before whatever else is known of it."""
        error = finding.kind and refused.get(finding.kind)
        if isinstance(error, amqfast.PermissionDenied):
            return finding._replace(status=Status.DENIED, setting=None, detail=denial(error))
        if silent:
            setting = " and ".join(dict.fromkeys([_SUPPORT, finding.setting or _SUPPORT]))
            return finding._replace(status=Status.OFF, setting=setting, detail=None)
        return finding

    for kind in _ALWAYS:
        if proven:
            yield hindered(about(kind, Status.ON))
        else:
            reason = "this user may read no event that the doctor can cause"
            yield hindered(about(kind, Status.UNKNOWN, _SUPPORT, reason))
        if kind is advisory.ProducerEvent:
            yield hindered(_anonymous_producers(conn, timeout, kind not in refused and proven))
        if kind is advisory.DestinationEvent:
            yield temporaries
    yield from map(hindered, _optional(conn, prefix, timeout, refused))
    for kind, (flag, element, reason) in _UNTRIED.items():
        yield hindered(about(kind, Status.UNKNOWN, f'{flag}="true" on <{element}>', reason))
    yield _counts(conn)


def _temporaries(conn: amqfast.Connection, timeout: float) -> Finding:
    """Apache's sample configuration lets ordinary users read of these, and of nothing else."""
    kind, only = advisory.DestinationEvent, "temporary"
    try:
        queue = conn.session().temporary_queue()
        with conn.advisories(kind, destination=_TEMPORARY) as feed:
            replayed = replay(feed, timeout)
    except advisory.AdvisoriesDenied as error:
        return about(kind, Status.DENIED, None, denial(error), only)
    except amqfast.PermissionDenied as error:
        return about(kind, Status.UNKNOWN, _SUPPORT, denial(error), only)
    except amqfast.AdvisoriesUnavailable:
        replayed = []
    if any(event.destination == queue for event in replayed):
        return about(kind, Status.ON, only=only)
    return about(kind, Status.OFF, _SUPPORT, only=only)


def _anonymous_producers(conn: amqfast.Connection, timeout: float, can_try: bool) -> Finding:
    kind, only = advisory.ProducerEvent, "anonymous"
    setting = 'anonymousProducerAdvisorySupport="true" on <broker>'
    if not can_try:
        return about(kind, Status.UNKNOWN, setting, only=only)
    try:
        with conn.session() as session:
            queue = session.temporary_queue()
            # With a wildcard in place of "Producer", the broker replays nothing.
            topics = f"{advisory.producer_topic(None)},{advisory.producer_topic(queue)}"
            consumer = session.consumer(topics.replace(".Producer.", ".*."))
            session.producer()
            session.producer(queue)  # its advisory ends the wait
            while True:
                info = receive(consumer, timeout).data_structure
                if isinstance(info, ProducerInfo) and info.destination is None:
                    return about(kind, Status.ON, only=only)
                if isinstance(info, ProducerInfo) and info.destination == queue:
                    return about(kind, Status.OFF, setting, only=only)
    except (amqfast.PermissionDenied, amqfast.Timeout) as error:
        return about(kind, Status.UNKNOWN, setting, denial(error), only)


def _optional(
    conn: amqfast.Connection,
    prefix: str | None,
    timeout: float,
    refused: dict[Kind, amqfast.AdvisoriesUnavailable],
) -> Iterator[Finding]:
    """Queues and topics have separate policies, so each has its trial."""
    name = f"{prefix}{_PROBE_PREFIX}{secrets.token_hex(6)}"
    outcomes: dict[str, set[Kind] | str] = {}
    for place in (amqfast.Queue(name), amqfast.Topic(name)):
        if prefix is None:
            outcomes[place.scheme] = "--passive allows no trial"
        elif advisory.ConsumerEvent in refused:
            outcomes[place.scheme] = "a trial needs ConsumerEvent, to keep clear of other consumers"
        else:
            kinds = [kind for kind in _TRIED if kind not in refused]
            outcomes[place.scheme] = _try(conn, kinds, place, timeout)
    for kind, flag in _TRIED.items():
        findings = []
        for scheme, outcome in outcomes.items():
            setting = f'{flag}="true" on <policyEntry>'
            if isinstance(outcome, str):
                findings.append(about(kind, Status.UNKNOWN, setting, outcome, f"{scheme}s"))
            elif kind in outcome:
                findings.append(about(kind, Status.ON, only=f"{scheme}s"))
            else:
                findings.append(about(kind, Status.OFF, setting, _caveat(conn, kind), f"{scheme}s"))
        for_queues, for_topics = (finding._replace(check=kind.__name__) for finding in findings)
        yield from [for_queues] if for_queues == for_topics else findings


def _caveat(conn: amqfast.Connection, kind: Kind) -> str | None:
    info = conn.link_info
    release = ((info and info.provider_version) or "").split(".")
    if kind is advisory.MessageDispatched and release[0] == "5" and release[1:2] < ["18"]:
        return "it needs Classic 5.18 or newer"
    return None


def _try(
    conn: amqfast.Connection, kinds: list[Kind], place: amqfast.Destination, timeout: float
) -> set[Kind] | str:
    """The kinds that came, or why there was no trial."""
    try:
        with conn.advisories(advisory.ConsumerEvent, *kinds, destination=place) as feed:
            if others := replay(feed, timeout):
                return f"a consumer of {others[0].destination} would get the trial's messages"
            try:
                with conn.session("individual") as session:
                    _provoke(session, place, timeout)
                return kinds_so_far(conn, feed, place, timeout)
            finally:
                _remove(conn, place)
    except amqfast.PermissionDenied as error:
        return f"{denial(error)}; --prefix moves the trial to other names"
    except (amqfast.BrokerError, amqfast.Timeout) as error:
        return f"the trial failed: {error}"


def _provoke(session: amqfast.Session, place: amqfast.Destination, timeout: float) -> None:
    """Nothing is persistent, expires or is discarded, so nothing can become a dead letter."""
    producer = session.producer(place)
    producer.send(None, persistent=False)
    producer.flush(timeout)
    # On a topic, only a durable subscriber's acknowledgements are announced.
    durable = place.name if place.is_topic else None
    consumer = session.consumer(place, prefetch=1, durable=durable)
    for _ in range(3):
        producer.send(None, persistent=False)
    producer.flush(timeout)
    for _ in range(3):
        receive(consumer, timeout).ack()


def _remove(conn: amqfast.Connection, place: amqfast.Destination) -> None:
    """The broker deletes a destination's advisory topics with it."""
    if place.is_topic:
        with suppress(amqfast.InvalidDestination, amqfast.PermissionDenied):
            conn.session().unsubscribe(place.name)
    # The right to make a destination is the right to delete it.
    with suppress(amqfast.InvalidDestination, amqfast.PermissionDenied):
        conn.delete(place)


def _counts(conn: amqfast.Connection) -> Finding:
    check, setting = "queue depth and rates", "<statisticsBrokerPlugin/> in <plugins>"
    try:
        with conn.management() as management:
            management.message_count(f"{_PROBE_PREFIX}none")
    except amqfast.PermissionDenied as error:
        return Finding(check, Status.DENIED, None, denial(error))
    except amqfast.ManagementError as error:  # with the plugin, it says that there is no such queue
        if "statisticsBrokerPlugin" in str(error):
            return Finding(check, Status.OFF, setting)
    return Finding(check, Status.ON)
