"""Kinds of event: as people type them, and which of them a broker gives a user."""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

import amqfast
from amqfast import advisory

Kind = type[advisory.Event]
F = TypeVar("F", bound=Callable[..., Any])

KINDS: dict[str, Kind] = {
    name: kind
    for name in advisory.__all__
    if isinstance(kind := getattr(advisory, name), type) and issubclass(kind, advisory.Event)
    if kind is not advisory.Event
}


def kinds_option(*names: str, help: str) -> Callable[[F], F]:
    """An option that gives a list of classes. It may be repeated, and takes commas."""
    return click.option(
        *names, metavar="KIND", multiple=True, callback=_parse, shell_complete=_complete, help=help
    )


def refusals(
    conn: amqfast.Connection, kinds: Sequence[Kind]
) -> dict[Kind, amqfast.AdvisoriesUnavailable]:
    """Those of `kinds` that this user can't watch, each with the reason."""
    try:
        conn.advisories(*kinds).close()
    except amqfast.AdvisoriesUnavailable as error:
        if len(kinds) == 1:
            return {kinds[0]: error}
        return {kind: why for each in kinds for kind, why in refusals(conn, [each]).items()}
    return {}


def _spelling(name: str) -> str:
    """The same for `ConsumerEvent`, `consumer` and `consumers`, or `NoConsumer`, `no-consumer`."""
    return re.sub(r"[-_\s]|events?$|s$", "", name.strip().lower())


def _parse(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[Kind]:
    known = {_spelling(name): kind for name, kind in KINDS.items()}
    words = [word.strip() for value in values for word in value.split(",")]
    for word in words:
        if _spelling(word) not in known:
            close = difflib.get_close_matches(_spelling(word), known, n=1)
            hint = f": did you mean {known[close[0]].__name__}?" if close else ""
            raise click.BadParameter(f"{word!r} is no kind of event{hint}")
    return [known[_spelling(word)] for word in words]


def _complete(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    return [name for name in KINDS if name.lower().startswith(start.lower())]
