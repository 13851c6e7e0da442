"""Which events Classic sends. It doesn't tell its settings, and an event that is off is silence."""

from collections.abc import Iterator

import amqfast
from amqfast import advisory
from amqfast.cli._kinds import Kind, refusals
from amqfast.cli.doctor import classic_trial
from amqfast.cli.doctor.findings import Finding, Status, about, denial, receive, replay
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


def examine(conn: amqfast.Connection, prefix: str | None, timeout: float) -> Iterator[Finding]:
    """`prefix` starts the names of the trial's destinations. `None` means no trial."""
    # The first takes the right to read every topic, and spares a large broker the replay.
    refused = refusals(conn, [advisory.UnknownAdvisory]) and refusals(
        conn, [*_ALWAYS, *classic_trial.FLAGS, *_UNTRIED]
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
    yield from map(hindered, classic_trial.findings(conn, prefix, timeout, set(refused)))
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


def _counts(conn: amqfast.Connection) -> Finding:
    check, setting = "queue depth and rates", "<statisticsBrokerPlugin/> in <plugins>"
    try:
        with conn.management() as management:
            management.message_count("amqfast-doctor-none")
    except amqfast.PermissionDenied as error:
        return Finding(check, Status.DENIED, None, denial(error))
    except amqfast.ManagementError as error:  # with the plugin, it says that there is no such queue
        if "statisticsBrokerPlugin" in str(error):
            return Finding(check, Status.OFF, setting)
    return Finding(check, Status.ON)
