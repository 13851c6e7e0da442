"""`amqfast browse`."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

import click

import amqfast
from amqfast import Destination, Message
from amqfast.cli._exits import Exit, Failure
from amqfast.cli._format import to_record, write_time
from amqfast.cli._options import DESTINATION, Connector, connection_options, count_option
from amqfast.cli._origins import Origins
from amqfast.cli._output import counted, for_people, json_option, note, write_json, write_table
from amqfast.cli._paging import NO_TELLING
from amqfast.cli._selection import CAUSE, only_queue, select, selection_options
from amqfast.cli._survey import Survey, all_option

T = TypeVar("T")

_WIDEST_CELL = 60
_BOILERPLATE = re.compile(r"^java\.lang\.Throwable: |(?<=policy limit): ?RedeliveryPolicy \{.*?\}")
_NUMBER = re.compile(r"\d+")


@click.command("browse")
@click.argument("queue", type=DESTINATION, callback=only_queue)
@selection_options
@count_option
@click.option("--summary", is_flag=True, help="Count the messages by origin and cause.")
@all_option
@json_option
@connection_options
def command(
    connect: Connector,
    queue: Destination,
    count: int | None,
    summary: bool,
    whole: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Show the messages in QUEUE, and leave them there.

    --json loses nothing, and `amqfast send --json` reads it back. If the broker may have shown only
    a part of the queue, stderr says so and the exit code is 6.

    \b
    Examples:
      amqfast browse orders --selector "region = 'eu'"
      amqfast browse ActiveMQ.DLQ --summary
      amqfast browse ActiveMQ.DLQ --all --json > dead.jsonl
    """
    corrupt: list[str] = []
    with connect(reconnect=False) as conn:
        selection = select(conn, queue, **filters)
        origins = Origins(selection)
        survey = Survey(selection, whole)
        shown = 0

        def read(describe: Callable[[Message, Destination | None], T]) -> Iterator[T]:
            nonlocal shown
            for message in islice(survey, count):
                shown += 1
                try:
                    yield describe(message, origins.of(message))
                except amqfast.ProtocolError as error:
                    note(f"can't read {message.id}: {error}")
                    corrupt.append(message.id)

        if summary:
            _write_summary(read(_failure), as_json)
        elif as_json:
            write_json(read(to_record))
        else:
            _write_rows(list(read(_row)))
    if survey.shortfall and shown != count:
        raise Failure(survey.shortfall, Exit.INCOMPLETE)
    if survey.doubtful and shown != count:
        note(NO_TELLING)
    if corrupt:
        raise Failure(f"left out {counted(len(corrupt), 'corrupt message')}", Exit.INCOMPLETE)
    if sys.stderr.isatty():
        note(counted(shown))


def _row(message: Message, origin: Destination | None) -> dict[str, object]:
    pairs = (f"{name}={value}" for name, value in message.properties.items() if name != "__AMQ_CID")
    return {
        "sent": _local(message.timestamp),
        "id": message.id,
        "origin": origin,
        "kind": message.kind,
        "properties": _shortened(" ".join(pairs)) or None,
        "body": _shortened(for_people(message)),
    }


def _write_rows(rows: list[dict[str, object]]) -> None:
    if rows:
        headings = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        write_table(headings, ([row[name] for name in headings] for row in rows))


def _shortened(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 3]}..."


def _local(moment: datetime | None) -> str | None:
    if moment and 1 < moment.year < 9999:
        moment = moment.astimezone()
    return moment.isoformat(" ", "seconds")[:19] if moment else None


_Failed = tuple[str | None, str | None, datetime | None]


def _failure(message: Message, origin: Destination | None) -> _Failed:
    cause = message.properties.get(CAUSE)
    return (
        str(origin) if origin else None,
        cause and _BOILERPLATE.sub("", str(cause)),
        message.timestamp,
    )


def _write_summary(failures: Iterable[_Failed], as_json: bool) -> None:
    """Causes that differ only in their numbers, such as an order's, are one cause."""
    groups: defaultdict[tuple[str | None, str | None], list[_Failed]] = defaultdict(list)
    for failure in failures:
        origin, cause, _ = failure
        groups[origin, cause and _NUMBER.sub("#", cause)].append(failure)
    show_time = write_time if as_json else _local
    rows = []
    for (origin, pattern), members in sorted(groups.items(), key=lambda group: -len(group[1])):
        causes = {cause for _, cause, _ in members}
        times = [time for _, _, time in members if time]
        span = (show_time(min(times)), show_time(max(times))) if times else (None, None)
        rows.append((len(members), origin, *span, causes.pop() if len(causes) == 1 else pattern))
    headings = ("messages", "origin", "oldest", "newest", "cause")
    if as_json:
        write_json(dict(zip(headings, row, strict=True)) for row in rows)
    else:
        write_table(headings, rows)
