"""What Artemis's addresses and queues are, in terms of destinations."""

import re
from typing import Any, NamedTuple

from amqfast._control.artemis import client_id_and_name
from amqfast.advisory.topics import PREFIX
from amqfast.destinations import Destination, Queue, TemporaryQueue, TemporaryTopic, Topic

_NODE_ID_LENGTH = 36
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_GENERATED = re.compile(_UUID)
# OpenWire clients number their temporary destinations under their connection's id.
_TEMPORARY = re.compile(rf"(ID:.+):\d+|{_UUID}")
# A negative number marks the queue on which amqfast gets the answers to management requests.
_INTERNAL = re.compile(rf"\$|activemq\.(notifications|management)|{re.escape(PREFIX)}|ID:.+:-\d+$")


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


def queue_in(facts: dict[str, Any]) -> str:
    """The queue that a notification is about. An anycast queue's routing name is its address."""
    unique: str | None = facts.get("_AMQ_ClusterName")
    return unique[:-_NODE_ID_LENGTH] if unique else facts.get("_AMQ_RoutingName") or ""


def is_plain(facts: dict[str, Any]) -> bool:
    """Whether a notification shows all that matters of its queue. None says if it is durable."""
    routing_name = facts["_AMQ_RoutingName"]
    return routing_name == facts["_AMQ_Address"] or _GENERATED.fullmatch(routing_name) is not None


def guessed_row(facts: dict[str, Any]) -> dict[str, str]:
    """What the broker's list of queues would say, going by the names in a notification."""
    address, queue = facts["_AMQ_Address"].partition("::")[0], queue_in(facts)
    anycast = facts["_AMQ_RoutingName"] == address
    temporary = (_TEMPORARY if anycast else _GENERATED).fullmatch(queue) is not None
    return {
        "address": address,
        "name": queue,
        "filter": facts.get("_AMQ_FilterString") or "",
        "routingType": "ANYCAST" if anycast else "MULTICAST",
        "temporary": "true" if temporary else "false",
        "durable": "false" if temporary else "true",
    }


def topic_at(address: str) -> Destination:
    return TemporaryTopic(address) if _TEMPORARY.fullmatch(address) else Topic(_wildcards(address))


def binding_of(row: dict[str, str]) -> Binding:
    """`row` is from the broker's list of queues."""
    address, queue, selector = row["address"], row["name"], row["filter"] or None
    temporary = row["temporary"] == "true"
    if row["routingType"] == "ANYCAST":
        name = _wildcards(queue) if queue == address else f"{address}::{queue}"
        return Binding((TemporaryQueue if temporary else Queue)(name), None)
    if row["durable"] != "true":
        return Binding(topic_at(address), selector)
    return Binding(topic_at(address), selector, *client_id_and_name(queue))


def _wildcards(name: str) -> str:
    return ".".join(">" if part == "#" else part for part in name.split("."))
