"""Where dead letters came from. Classic says so in a header, and Artemis has to be asked."""

import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator

import amqfast
from amqfast import Destination, Message, Queue, Topic
from amqfast.cli._output import note
from amqfast.cli._selection import ARTEMIS_ADDRESS, ARTEMIS_QUEUE, Selection, all_of
from amqfast.text import quoted

_MULTICAST = "_AMQ_ORIG_ROUTING_TYPE = 0"
# In a serialized table of properties: a few references, a map of two entries, a string's length.
_UP_TO_VALUE = rb"(?:s?q\0~..)+pw\x04\0\0\0\x02(?:q\0~..){3}t(..)"
_COMPOSITE = "javax.management.openmbean.CompositeData"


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
    """Each origin in the queue, with the condition that its messages meet.

    Of the operations that show properties, only `browse` looks past the first 200 messages. Its
    answer is in Java's serialized form, so the names are picked out of its bytes. A wrong pick
    does no harm: no message meets its condition.
    """
    known = [""]
    with selection.conn.management() as management:
        while True:
            unknown = f"{ARTEMIS_QUEUE} NOT IN ({', '.join(map(quoted, known))})"
            wanted = all_of(f"{ARTEMIS_QUEUE} IS NOT NULL", unknown)
            answer = management.invoke(selection.artemis_resource, "browse", 1, 1, wanted)
            shown = b"".join(map(b64decode, answer[_COMPOSITE])) if answer else b""
            address, queue = _picked(ARTEMIS_ADDRESS, shown), _picked(ARTEMIS_QUEUE, shown)
            address, queue = address or queue, queue or address  # Java writes one object once
            if queue in known:
                return
            known.append(queue)
            condition = all_of(
                f"{ARTEMIS_ADDRESS} = {quoted(address)}", f"{ARTEMIS_QUEUE} = {quoted(queue)}"
            )
            if queue == address:
                yield condition, Queue(address)
            else:
                # The full name reaches the one subscription that failed, and not the others.
                multicast = selection.narrowed(all_of(condition, _MULTICAST)).any()
                yield condition, (Topic if multicast else Queue)(f"{address}::{queue}")


def _picked(name: str, shown: bytes) -> str:
    row = re.search(re.escape(name.encode()) + _UP_TO_VALUE, shown, re.DOTALL)
    if row is None:
        return ""
    return shown[row.end() : row.end() + int.from_bytes(row[1])].decode(errors="replace")
