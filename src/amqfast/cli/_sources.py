"""Taking exactly the messages that were in a queue when a move began, on either broker."""

from collections import Counter

import amqfast
from amqfast import Message
from amqfast.cli._output import counted, note
from amqfast.cli._paging import NO_TELLING, DeepReader, explain_unreached
from amqfast.cli._selection import Selection
from amqfast.text import quoted

# Under this policy, reject() keeps a message out of the transaction, and it isn't offered again.
_SET_ASIDE = amqfast.RedeliveryPolicy(max_redeliveries=None, delay=1e9, ordered=False)
_LULL = 0.005


class ClassicSource:
    """Classic stamps each arrival, a returning failure's too, so a selector tells old from new."""

    def __init__(
        self,
        selection: Selection,
        cutoff: str,
        session: amqfast.Session,
        prefetch: int,
        doubtful: bool,
    ) -> None:
        self._doubtful = doubtful
        self._old = selection.narrowed(cutoff)
        self._reader = DeepReader(selection, cutoff, session, prefetch)
        self.take = self._reader.take

    def shortfall(self) -> str | None:
        if self._old.any():
            return "other consumers hold some of the messages, which were not moved"
        unreached = self._reader.unreached()
        if unreached is None and self._doubtful:
            note(NO_TELLING)
        return explain_unreached(unreached) if unreached else None


class ArtemisSource:
    """Artemis has no such stamp, but it lets a browser list the whole queue beforehand."""

    def __init__(
        self,
        selection: Selection,
        listed: Counter[str],
        session: amqfast.Session,
        prefetch: int,
        patience: float,
    ) -> None:
        self._remaining = listed
        self._patience = patience
        ours = quoted(f"{selection.conn.id}:%")
        not_ours = f"__HDR_MESSAGE_ID IS NULL OR __HDR_MESSAGE_ID NOT LIKE {ours}"
        self._selection = selection.narrowed(not_ours)
        self._consumer = session.consumer(
            selection.queue,
            selector=self._selection.selector,
            prefetch=prefetch,
            redelivery=_SET_ASIDE,
        )
        self._newcomers_allowed = max(listed.total(), prefetch)

    def take(self, wait: bool = True) -> Message | None:
        while self._remaining and self._newcomers_allowed:
            message = self._consumer.receive(self._patience if wait else _LULL)
            if message is None:
                break
            if copies := self._remaining.pop(message.id, 0):
                if copies > 1:
                    self._remaining[message.id] = copies - 1
                return message
            message.reject()
            self._newcomers_allowed -= 1
        return None

    def shortfall(self) -> str | None:
        if not self._remaining:
            return None
        return (
            f"{counted(self._remaining.total())} did not come: they have expired, other consumers"
            " have them, or they lie behind the pages that the broker reads (max-read-page-bytes)"
        )
