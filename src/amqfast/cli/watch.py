"""`amqfast watch`."""

import sys
import time
from collections.abc import Iterator
from itertools import takewhile

import click

import amqfast
from amqfast import advisory
from amqfast.cli._event_lines import event_line, wants_colour
from amqfast.cli._kinds import Kind, kinds_option
from amqfast.cli._options import DESTINATION, POSITIVE, Connector, connection_options
from amqfast.cli._output import flush, json_option

_BATCH = 256


@click.command("watch")
@click.argument("destinations", metavar="[DESTINATION]...", type=DESTINATION, nargs=-1)
@kinds_option("-k", "--kind", "kinds", help="Only these families or classes of event.")
@click.option("--no-replay", is_flag=True, help="Leave out what already exists.")
@click.option("--once", is_flag=True, help="Print what exists, and stop.")
@click.option(
    "--for", "duration", type=POSITIVE, metavar="SECONDS", help="Stop after this much time."
)
@json_option
@connection_options
def command(
    connect: Connector,
    destinations: tuple[amqfast.Destination, ...],
    kinds: list[Kind],
    no_replay: bool,
    once: bool,
    duration: float | None,
    as_json: bool,
) -> None:
    """Print what exists at a broker, then Synced, then each event as it happens.

    A DESTINATION, which may be a wildcard, keeps the events that are about it. The families of
    events are connection, consumer, producer, destination, message, pressure and broker; a class
    is named as it is printed. `amqfast doctor` says which of them a broker sends.

    \b
    Examples:
      amqfast watch
      amqfast watch 'orders.>' --kind consumer,MessageDeadLettered
      amqfast watch --kind connection --once
      amqfast watch 'temp-queue://>' --json --for 3600 > hour.jsonl
    """
    if once and no_replay:
        raise click.UsageError("--once with --no-replay would print nothing")
    members = [str(member) for each in destinations for member in each.members]
    write = _write_json if as_json else _write_lines
    with connect() as conn, conn.advisories(*kinds, destination=",".join(members) or None) as feed:
        for batch in _batches(feed, duration):
            if once:
                before = list(takewhile(lambda event: type(event) is not advisory.Synced, batch))
                write(before)
                if len(before) < len(batch):
                    break
            else:
                write([event for event in batch if not event.replayed] if no_replay else batch)


def _batches(feed: amqfast.Advisories, duration: float | None) -> Iterator[list[advisory.Event]]:
    """Whatever has arrived: one event while the broker is idle, many while it is busy."""
    if duration is None:
        while True:
            yield feed.receive_batch(_BATCH)
    deadline = time.monotonic() + duration
    while (left := deadline - time.monotonic()) > 0:
        yield feed.receive_batch(_BATCH, left)


def _write_json(events: list[advisory.Event]) -> None:
    if events:
        sys.stdout.write("\n".join(map(advisory.Event.to_json, events)) + "\n")
        flush()


def _write_lines(events: list[advisory.Event]) -> None:
    if events:
        click.echo("\n".join(map(event_line, events)), color=wants_colour())
