"""What Artemis's addresses and queues are, in terms of destinations."""

import re
from typing import NamedTuple

from amqfast.advisory.topics import PREFIX
from amqfast.destinations import Destination, Queue, TemporaryQueue, TemporaryTopic, Topic

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_GENERATED = re.compile(_UUID)
# OpenWire clients number their temporary destinations under their connection's id.
_TEMPORARY = re.compile(rf"(ID:.+):\d+|{_UUID}")
# A negative number marks the queue on which amqfast gets the answers to management requests.
_INTERNAL = re.compile(rf"\$|activemq\.(notifications|management)|{re.escape(PREFIX)}|ID:.+:-\d+$")
_SUBSCRIPTION = re.compile(r"((?:[^.\\]|\\.)+)\.((?:[^.\\]|\\.)+)", re.DOTALL)


class Binding(NamedTuple):
    """A queue: a destination in its own right, or a subscription to a topic."""

    destination: Destination
    selector: str | None
    client_id: str | None = None
    durable: str | None = None


def is_internal(address: str) -> bool:
    return not address.strip() or _INTERNAL.match(address) is not None


def maker_of(name: str) -> str | None:
    """The id of the OpenWire connection that made a temporary destination."""
    temporary = _TEMPORARY.fullmatch(name)
    return temporary[1] if temporary else None


def is_plain(address: str, queue: str) -> bool:
    """Whether the names alone show what a queue is. Notifications give nothing else."""
    return queue == address or _GENERATED.fullmatch(queue) is not None


def topic_at(address: str) -> Destination:
    return TemporaryTopic(address) if _TEMPORARY.fullmatch(address) else Topic(_wildcards(address))


def binding_of(
    address: str, queue: str, selector: str | None, row: dict[str, str] | None
) -> Binding:
    """`row` is from the broker's list of queues. Without one, the names decide."""
    if row is None:
        anycast = queue == address
        temporary = (_TEMPORARY if anycast else _GENERATED).fullmatch(queue) is not None
    else:
        anycast, temporary = row["routingType"] == "ANYCAST", row["temporary"] == "true"
    if anycast:
        name = _wildcards(queue) if queue == address else f"{address}::{queue}"
        return Binding((TemporaryQueue if temporary else Queue)(name), None)
    if temporary or (row is not None and row["durable"] != "true"):
        return Binding(topic_at(address), selector)
    parts = _SUBSCRIPTION.fullmatch(queue)
    if parts is None:
        return Binding(topic_at(address), selector, None, queue)
    client_id, name = (re.sub(r"\\(.)", r"\1", part) for part in parts.groups())
    return Binding(topic_at(address), selector, client_id, name)


def _wildcards(name: str) -> str:
    return ".".join(">" if part == "#" else part for part in name.split("."))
