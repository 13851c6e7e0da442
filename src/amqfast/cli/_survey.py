"""Looking through a queue without consuming, and knowing whether that was all of it."""

from collections.abc import Iterator
from itertools import islice

import click

import amqfast
from amqfast import Message
from amqfast.cli._output import counted
from amqfast.cli._paging import DeepReader, arrived_by_now, depth, explain_unreached
from amqfast.cli._selection import Selection
from amqfast.management.memory import SURELY_IN_MEMORY, size_of
from amqfast.text import quoted

all_option = click.option(
    "--all",
    "whole",
    is_flag=True,
    help="Read past Classic's browse limit, by holding the messages for a moment."
    " That marks them as redelivered.",
)

# People set maxBrowsePageSize to a round number.
_ROUND = 50
# Classic's time for a browse grows with the square of its length.
_GLANCE = 1000
_WORTH_BROWSING = 10_000


def _held_in_artemis(selection: Selection) -> int:
    try:
        with selection.conn.management() as management:
            return int(management.attribute(selection.artemis_resource, "DeliveringCount"))
    except (amqfast.ManagementError, amqfast.PermissionDenied):
        return 0


class Survey:
    """Iterate it once. If that reaches the end, `shortfall` says what was left out.

    `doubtful` means that the queue is large, and that the broker won't say whether that was all.
    A `glance` reads only the head of a Classic queue.
    """

    def __init__(self, selection: Selection, whole: bool = False, glance: bool = False) -> None:
        self._selection = selection
        self._whole = whole
        self._most = _GLANCE if glance else _WORTH_BROWSING if whole else None
        self.shortfall: str | None = None
        self.doubtful = False

    def __iter__(self) -> Iterator[Message]:
        selection = self._selection
        if not selection.classic:
            if held := _held_in_artemis(selection):
                self.shortfall = f"other consumers hold {counted(held)}, which Artemis doesn't show"
            return self._browse(selection)
        if not selection.selector and not self._most:
            return self._head()
        # Browsing all of the head also brings it into memory, where a selector can see it.
        for _ in self._head():
            pass
        if self._whole and self.shortfall:
            return self._hold()
        return islice(self._browse(selection), self._most)

    @staticmethod
    def _browse(selection: Selection) -> Iterator[Message]:
        with selection.conn.session() as session:
            yield from session.browse(selection.queue, selector=selection.selector)

    def _head(self) -> Iterator[Message]:
        everything = self._selection._replace(selector=None)
        before, shown, size, last = depth(everything), 0, 0, None
        for last in islice(self._browse(everything), self._most):
            shown += 1
            if before is None and size <= SURELY_IN_MEMORY:
                size += size_of(last)
            yield last
        self.doubtful = size > SURELY_IN_MEMORY
        if shown == self._most:
            self.shortfall = "only the head of the queue was looked at"
        elif before is not None:
            if before > shown and (total := min(before, depth(everything) or 0)) > shown:
                self._cut_short(f"only the first {shown:,} of {counted(total)}")
        elif last and shown % _ROUND == 0:
            # If one is left out and as many come, there are more.
            without_one = everything.narrowed(f"JMSMessageID <> {quoted(last.id)}")
            if without_one.visible() >= shown:
                self._cut_short(f"only the first {counted(shown)}")
                self.doubtful = True

    def _cut_short(self, part: str) -> None:
        self.shortfall = (
            f"the broker lets a browser see {part} in {self._selection.queue}:"
            " add --all, or raise its maxBrowsePageSize or memoryLimit"
        )

    def _hold(self) -> Iterator[Message]:
        self.shortfall = None
        conn = self._selection.conn
        with conn.session("individual") as session:
            reader = DeepReader(self._selection, arrived_by_now(conn), session, None)
            yield from iter(reader.take, None)
            unreached = reader.unreached()
        if unreached:
            self.shortfall = explain_unreached(unreached)
        self.doubtful = unreached is None
