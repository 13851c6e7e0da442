"""`amqfast move`."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

import click

import amqfast
from amqfast import Destination, Message
from amqfast.cli._exits import Exit, Failure, code_for
from amqfast.cli._options import (
    DESTINATION,
    POSITIVE,
    Connector,
    confirm,
    connection_options,
    count_option,
    yes_option,
)
from amqfast.cli._origins import Origins
from amqfast.cli._output import counted, json_option, note, write_json, write_table
from amqfast.cli._paging import NO_TELLING, arrived_by_now, depth
from amqfast.cli._selection import CAUSE, Selection, only_queue, select, selection_options
from amqfast.cli._sources import ArtemisSource, ClassicSource
from amqfast.cli._survey import Survey, all_option
from amqfast.destinations import special_mark
from amqfast.management.memory import size_of

_BATCH = 1000
# Uncommitted copies take the memory of a Classic that the source may have filled to 90%.
_BATCH_BYTES = 512 << 10
_COMMITS_A_SECOND = 10
_HEADERS = (
    "persistent",
    "priority",
    "correlation_id",
    "reply_to",
    "type",
    "group",
    "group_sequence",
    "timestamp",
    "expiration",
)


@click.command("move")
@click.argument("source", metavar="FROM", type=DESTINATION, callback=only_queue)
@click.argument("target", metavar="[TO]", type=DESTINATION, required=False)
@click.option("--back", is_flag=True, help="Move each message to its original destination.")
@selection_options
@count_option
@click.option("--rate", type=POSITIVE, metavar="N", help="At most this many messages a second.")
@click.option("--dry-run", is_flag=True, help="Only say what would be moved.")
@all_option
@yes_option
@json_option
@connection_options
def command(
    connect: Connector,
    source: Destination,
    target: Destination | None,
    back: bool,
    count: int | None,
    rate: float | None,
    dry_run: bool,
    whole: bool,
    yes: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Move the messages that are now in the queue FROM, to TO or --back where they came from.

    It works in transactions: stopped at any moment, it has lost and doubled nothing. --all matters
    only to a dry run, since a move always goes through the whole queue.

    \b
    Examples:
      amqfast move orders parked --selector "region = 'eu'"
      amqfast move ActiveMQ.DLQ --back --origin orders --dry-run
      amqfast move ActiveMQ.DLQ --back --cause timeout --rate 50
    """
    if back == (target is not None):
        raise click.UsageError("give either TO or --back")
    if source == target:
        raise click.UsageError("FROM and TO are the same queue")
    for each in (source, target):
        if each and (mark := special_mark(each.name, also="#")):
            raise click.UsageError(f"name one destination: {each} has a {mark!r} in it")
    with connect(reconnect=False) as conn:
        move = _Move(select(conn, source, **filters), target, count)
        plan, shortfall = move.plan(whole and dry_run, glance=not dry_run)
        for destination in plan:
            _warn_of_topic(destination)
        if dry_run:
            _report(plan, as_json)
            if move.doubtful and not shortfall:
                note(NO_TELLING)
            note(f"dry run: would move {'at least ' * bool(shortfall)}{counted(plan.total())}")
        else:
            if plan or shortfall or move.doubtful:
                confirm(_question(source, plan, target, count, bool(shortfall)), yes)
                try:
                    shortfall = move.run(rate, connect.timeout)
                finally:
                    _report(move.moved, as_json)
            note(move.account())
        problems = [shortfall, move.stranded()]
    if any(problems):
        raise Failure("; ".join(filter(None, problems)), Exit.INCOMPLETE)


@cache
def _warn_of_topic(destination: Destination) -> None:
    if destination.is_topic and "::" not in destination.name:
        note(f"warning: each subscriber of {destination} gets a copy; with none, it is dropped")


def _question(
    source: Destination,
    plan: Counter[Destination],
    target: Destination | None,
    count: int | None,
    partial: bool,
) -> str:
    amount = counted(plan.total())
    if partial:
        extent = "all" if count is None else f"up to {count:,}"
        amount = f"{extent} selected messages ({plan.total():,} seen so far)"
    origins = ", ".join(f"{each} ({number:,})" for each, number in plan.most_common(5))
    where = f"to {target}" if target else f"back to {origins or 'their origins'}"
    return f"Move {amount} from {source} {where}{' and others' * (len(plan) > 5)}?"


def _report(counts: Counter[Destination], as_json: bool) -> None:
    rows = [(number, str(destination)) for destination, number in counts.most_common()]
    if as_json:
        write_json({"messages": number, "destination": name} for number, name in rows)
    elif rows:
        write_table(("messages", "destination"), rows)


class _Move:
    """`plan` fixes which messages are meant, and `run` moves them."""

    def __init__(self, asked: Selection, target: Destination | None, limit: int | None) -> None:
        self._asked = asked
        self._selection = asked if target else asked.narrowed(asked.has_way_back())
        self._target = target
        self._limit = limit
        self._cutoff = arrived_by_now(asked.conn) if asked.classic else None
        self._origins = Origins(self._selection, required=target is None)
        self._listed: Counter[str] = Counter()
        self._expected: int | None = None
        self._in_doubt = 0
        self._unlisted: str | None = None
        self.doubtful = False
        self.moved: Counter[Destination] = Counter()

    def plan(self, whole: bool, glance: bool) -> tuple[Counter[Destination], str | None]:
        """How many messages would go where, and why that may not be all of them."""
        survey = Survey(self._selection, whole, glance)
        plan: Counter[Destination] = Counter()
        unknown = 0
        for message in islice(survey, self._limit):
            if destination := self._target or self._origins.of(message):
                plan[destination] += 1
                self._listed[message.id] += 1
            else:
                unknown += 1
        shortfall = None if plan.total() == self._limit else survey.shortfall
        if unknown:
            shortfall = f"the origin of {counted(unknown)} could not be found out"
        self.doubtful = survey.doubtful
        self._expected = plan.total()
        if not self._cutoff:
            self._unlisted = shortfall
        elif shortfall:
            total = None if self._asked.selector else depth(self._selection)
            self._expected = min(filter(None, (total, self._limit)), default=None)
        return plan, shortfall

    def run(self, rate: float | None, patience: float) -> str | None:
        """Returns why some of the messages were not moved, if that is so."""
        limit = self._limit or math.inf
        size = int(min(_BATCH, limit, max(rate / _COMMITS_A_SECOND, 1) if rate else _BATCH))
        session = self._selection.conn.session(transacted=True)
        producer_for = cache(session.producer)  # a named one is refused before anything is sent
        prefetch = int(min(2 * size, limit))
        source = (
            ClassicSource(self._selection, self._cutoff, session, prefetch, self.doubtful)
            if self._cutoff
            else ArtemisSource(self._selection, self._listed, session, prefetch, patience)
        )
        try:
            with _progress(self._expected) as advance:
                while room := int(min(size, limit - self.moved.total())):
                    began = time.monotonic()
                    batch = self._forward_batch(source.take, producer_for, room)
                    if not batch:
                        break
                    for destination in batch:
                        _warn_of_topic(destination)
                    self._in_doubt = batch.total()
                    session.commit()
                    self._in_doubt = 0
                    self.moved += batch
                    advance(batch.total())
                    if rate and self.moved.total() != self._expected:
                        time.sleep(max(began + batch.total() / rate - time.monotonic(), 0))
        except KeyboardInterrupt:
            note(self.account())
            raise
        except amqfast.Error as error:
            if isinstance(error, amqfast.TransactionRolledBack):
                self._in_doubt = 0
            raise Failure(f"{error}; {self.account()}", code_for(error)) from error
        return None if self.moved.total() == limit else source.shortfall() or self._unlisted

    def _forward_batch(
        self,
        take: Callable[[bool], Message | None],
        producer_for: Callable[[Destination], amqfast.Producer],
        room: int,
    ) -> Counter[Destination]:
        destinations: list[Destination] = []
        size = 0
        while len(destinations) < room and size < _BATCH_BYTES:
            message = take(not destinations)
            if message is None:
                break
            origin = self._origins.of(message)
            destination = self._target or origin
            assert destination is not None  # the selector saw to that
            body, options = self._copy_of(message)
            producer_for(destination).send(body, original_destination=origin, **options)
            destinations.append(destination)
            size += size_of(message)
        return Counter(destinations)

    def _copy_of(self, message: Message) -> tuple[object, dict[str, Any]]:
        """On Artemis, the last failure's cause would hide that of the next, so it stays behind."""
        if self._target or self._cutoff or CAUSE not in message.properties or message.body is None:
            return message, {}
        properties = message.typed_properties
        del properties[CAUSE]
        headers = {name: getattr(message, name) for name in _HEADERS}
        return message.typed_body, headers | {
            "properties": properties,
            "compress": message.compressed,
        }

    def account(self) -> str:
        doubt = f", and either all or none of {self._in_doubt:,} more" if self._in_doubt else ""
        return f"moved {counted(self.moved.total())}{doubt}"

    def stranded(self) -> str | None:
        if self._target or self._limit == (self.moved.total() or self._expected):
            return None
        homeless = self._asked.narrowed(self._cutoff).narrowed(
            f"NOT ({self._asked.has_way_back()})"
        )
        if not homeless.any():
            return None
        return (
            f"messages with no origin, or a temporary one, stay in {self._asked.queue}:"
            " name a destination to move those"
        )


@contextmanager
def _progress(total: int | None) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.advance(task, done)
