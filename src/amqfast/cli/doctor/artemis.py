"""Which events Artemis sends. Most of that it tells by management requests."""

import json
from collections.abc import Iterator

import amqfast
from amqfast import advisory
from amqfast.cli._kinds import Kind, refusals
from amqfast.cli.doctor.findings import Finding, Status, about, denial, events_so_far, receive

_ALWAYS: tuple[Kind, ...] = (
    advisory.ConnectionEvent,
    advisory.ConsumerEvent,
    advisory.DestinationEvent,
)
_FROM_PLUGIN: dict[Kind, str] = {
    advisory.MessageDispatched: "SEND_DELIVERED_NOTIFICATIONS",
    advisory.MessageExpired: "SEND_EXPIRED_NOTIFICATIONS",
}
_NEVER: tuple[Kind, ...] = (
    advisory.MessageDelivered,
    advisory.MessageConsumed,
    advisory.MessageDiscarded,
    advisory.MessageDeadLettered,
    advisory.NoConsumer,
    advisory.FastProducer,
    advisory.DestinationFull,
    advisory.BrokerEvent,
)


def examine(conn: amqfast.Connection, prefix: str | None, timeout: float) -> Iterator[Finding]:
    """`prefix` starts the addresses whose settings count. `None` means no trial."""
    with conn.management() as management:
        # All come by the same notifications, so one stands for the rest.
        if error := refusals(conn, [advisory.SlowConsumer]).get(advisory.SlowConsumer):
            status = (
                Status.DENIED if isinstance(error, amqfast.PermissionDenied) else Status.UNKNOWN
            )
            for kind in (*_ALWAYS, advisory.SlowConsumer, *_FROM_PLUGIN):
                yield about(kind, status, None, denial(error))
        else:
            yield from (about(kind, Status.ON) for kind in _ALWAYS)
            yield _slow_consumers(management, f"{prefix or ''}amqfast-doctor")
            yield from _from_plugin(conn, prefix is not None, timeout)
        yield about(
            advisory.ProducerEvent, Status.NEVER, None, "top and metrics poll for producers"
        )
        yield from (about(kind, Status.NEVER) for kind in _NEVER)
        yield _advisory_topics(management)
        yield _counts(management)


def version(conn: amqfast.Connection) -> str | None:
    """Artemis's release, if this user may ask."""
    try:
        with conn.management() as management:
            return str(management.attribute("broker", "Version"))
    except (amqfast.PermissionDenied, amqfast.ManagementError):
        return None


def _slow_consumers(management: amqfast.Management, address: str) -> Finding:
    kind, setting = advisory.SlowConsumer, "<slow-consumer-threshold> in <address-setting>"
    try:
        settings = json.loads(management.invoke("broker", "getAddressSettingsAsJSON", address))
    except (amqfast.PermissionDenied, amqfast.ManagementError) as error:
        return about(kind, Status.UNKNOWN, setting, denial(error))
    if settings.get("slowConsumerThreshold", -1) < 0:
        return about(kind, Status.OFF, setting)
    return about(kind, Status.ON)


def _from_plugin(conn: amqfast.Connection, may_try: bool, timeout: float) -> Iterator[Finding]:
    missing = refusals(conn, list(_FROM_PLUGIN))
    for kind, flag in _FROM_PLUGIN.items():
        setting = f"NotificationActiveMQServerPlugin with {flag}"
        if kind in missing:
            yield about(kind, Status.OFF, setting)
        elif kind is advisory.MessageExpired:
            reason = "the plugin is there, and a trial would leave an expired message"
            yield about(kind, Status.UNKNOWN, setting, reason)
        elif not may_try:
            yield about(kind, Status.UNKNOWN, setting, "--passive allows no trial")
        else:
            yield _dispatches(conn, setting, timeout)


def _dispatches(conn: amqfast.Connection, setting: str, timeout: float) -> Finding:
    kind = advisory.MessageDispatched
    try:
        with conn.session() as session:
            queue = session.temporary_queue()
            with conn.advisories(advisory.ConsumerEvent, kind, destination=queue) as feed:
                with session.consumer(queue) as consumer:
                    session.producer(queue).send(None, persistent=False)
                    receive(consumer, timeout)
                announced = kind in map(type, events_so_far(conn, feed, queue, timeout))
    except (amqfast.BrokerError, amqfast.Timeout) as error:
        return about(kind, Status.UNKNOWN, setting, f"the trial failed: {error}")
    return about(kind, Status.ON) if announced else about(kind, Status.OFF, setting)


def _advisory_topics(management: amqfast.Management) -> Finding:
    """Subscribing to one would leave its address behind, so the acceptors are asked."""
    check, setting = "advisory topics", "supportAdvisory=true on the acceptor"
    try:
        acceptors = json.loads(management.attribute("broker", "AcceptorsAsJSON"))
    except (amqfast.PermissionDenied, amqfast.ManagementError) as error:
        return Finding(check, Status.UNKNOWN, setting, denial(error))
    options = [each.get("params", {}) | each.get("extraProps", {}) for each in acceptors]
    supported = {
        str(each.get("supportAdvisory", "true")).lower() == "true"
        for each in options
        if "port" in each and "OPENWIRE" in each.get("protocols", "OPENWIRE").upper()
    }
    if supported == {True}:
        return Finding(check, Status.ON)
    if supported == {False}:
        detail = "plain consumers need them, and events of a temporary topic that lives briefly"
        return Finding(check, Status.OFF, setting, detail)
    return Finding(check, Status.UNKNOWN, setting, "the acceptors differ")


def _counts(management: amqfast.Management) -> Finding:
    check = "queue depth and rates"
    try:
        management.attribute("broker", "QueueCount")
    except amqfast.PermissionDenied as error:
        return Finding(check, Status.DENIED, None, denial(error))
    except amqfast.ManagementError as error:
        return Finding(check, Status.UNKNOWN, None, str(error))
    return Finding(check, Status.ON)
