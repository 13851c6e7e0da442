"""Where dead letters came from. Classic says so in a header, and Artemis has to be asked."""

import json
from collections import defaultdict
from collections.abc import Iterator

import amqfast
from amqfast import Destination, Message, Queue, Topic
from amqfast.cli._output import note
from amqfast.cli._selection import ARTEMIS_ADDRESS, ARTEMIS_QUEUE, Selection, all_of, quoted

_ROUTING_TYPE = "_AMQ_ORIG_ROUTING_TYPE"
_MULTICAST = "0"


class Origins:
    """The origins of the messages that are selected now. Unless `required`, a refusal is a note."""

    def __init__(self, selection: Selection, required: bool = False) -> None:
        # One id is there several times if the message failed in several subscriptions.
        self._by_id: defaultdict[str, list[Destination]] = defaultdict(list)
        if selection.classic or selection.queue.is_topic:
            return
        try:
            self._ask_artemis(selection)
        except (amqfast.ManagementError, amqfast.PermissionDenied) as error:
            explanation = f"Artemis tells where dead letters came from only by management: {error}"
            if required:
                raise type(error)(explanation) from error
            note(f"warning: origins are left out. {explanation}")

    def of(self, message: Message) -> Destination | None:
        """Asked again about the same id, it gives the origin of the next copy."""
        if self._by_id and (origins := self._by_id.get(message.id)):
            origins.append(origins.pop(0))
            return origins[-1]
        return message.original_destination

    def _ask_artemis(self, selection: Selection) -> None:
        if not selection.narrowed(f"{ARTEMIS_ADDRESS} IS NOT NULL").any():
            return
        with selection.conn.session() as session:
            for condition, origin in _recorded_origins(selection):
                selector = selection.narrowed(condition).selector
                for message in session.browse(selection.queue, selector=selector):
                    self._by_id[message.id].append(origin)


def _recorded_origins(selection: Selection) -> Iterator[tuple[str | None, Destination]]:
    """Each origin in the queue, with the condition that its messages meet."""
    management = selection.conn.management()
    resource = selection.artemis_resource

    def values(name: str, condition: str | None) -> list[str]:
        present = all_of(condition, f"{name} IS NOT NULL")
        return list(json.loads(management.invoke(resource, "countMessages", present, name)))

    for address in values(ARTEMIS_ADDRESS, None):
        at_address = f"{ARTEMIS_ADDRESS} = {quoted(address)}"
        kind = Topic if values(_ROUTING_TYPE, at_address) == [_MULTICAST] else Queue
        for queue in values(ARTEMIS_QUEUE, at_address):
            # The full name reaches the one subscription that failed, and not the others.
            name = address if queue == address else f"{address}::{queue}"
            yield all_of(at_address, f"{ARTEMIS_QUEUE} = {quoted(queue)}"), kind(name)
