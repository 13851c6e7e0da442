"""Events as people read them: one line each, with other people's names escaped."""

import os
import sys

import click

from amqfast import advisory
from amqfast.cli._kinds import KINDS
from amqfast.text import printable

_COLOURS: dict[str, tuple[type[advisory.Event], ...]] = {
    "red": (
        advisory.MessageDeadLettered,
        advisory.MessageDiscarded,
        advisory.DestinationFull,
        advisory.ForwardFailed,
        advisory.Gap,
    ),
    "yellow": (advisory.PressureEvent, advisory.MessageExpired, advisory.NoConsumer),
    "green": (
        advisory.ConnectionOpened,
        advisory.ConsumerStarted,
        advisory.ProducerStarted,
        advisory.DestinationAdded,
    ),
    "magenta": (
        advisory.ConnectionEvent,
        advisory.ConsumerEvent,
        advisory.ProducerEvent,
        advisory.DestinationEvent,
    ),
    "cyan": (advisory.Event,),
}
_LABELS = {"client_id": "client", "address": "from", "message_id": "message"}
_IDS = ("connection_id", "consumer_id", "producer_id")


def colour_of(kind: type[advisory.Event]) -> str:
    """Green for starts, magenta for stops, yellow and red for trouble."""
    return next(colour for colour, kinds in _COLOURS.items() if issubclass(kind, kinds))


_HEADINGS = {kind: click.style(f"{name:19}", fg=colour_of(kind)) for name, kind in KINDS.items()}


def wants_colour() -> bool:
    """Whether stdout is to be coloured, by the conventions `NO_COLOR` and `FORCE_COLOR`."""
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()


def clock_time(event: advisory.Event) -> str:
    """The event's local time of day, to the millisecond."""
    return event.time.astimezone().time().isoformat("milliseconds")


def details(event: advisory.Event, ids: bool = True) -> str:
    """The fields but `destination`. With `ids`, one id stands in for an unknown client."""
    if isinstance(event, advisory.Synced):
        return "that was what exists; what happens follows"
    if isinstance(event, advisory.Gap):
        return f"events may be missing, and a replay follows: {printable(event.reason)}"
    left_out = {"destination"} if ids else {"destination", "message_id", *_IDS}
    if event.client_id:
        left_out.update(_IDS)
    words = []
    for name in event.fields:
        value = getattr(event, name)
        if value is None or value is False or name in left_out:
            continue
        if name in _IDS:
            left_out.update(_IDS)
        label = _LABELS.get(name, name)
        words.append(label if value is True else f"{label}={_word(value)}")
    return " ".join(words)


def event_line(event: advisory.Event) -> str:
    """The time, the kind, the destination and the details, with colour codes."""
    parts = [click.style(clock_time(event), dim=True), _HEADINGS[type(event)]]
    if event.destination is not None:
        parts.append(click.style(printable(event.destination), bold=True))
    parts.append(details(event))
    if event.replayed:
        parts.append(click.style("(replayed)", dim=True))
    return " ".join(filter(None, parts))


def _word(value: object) -> str:
    """Quoted if need be, so that a name can't pass for further fields."""
    text = printable(value)
    if " " in text or '"' in text:
        return '"' + text.replace('"', '\\"') + '"'
    return text
