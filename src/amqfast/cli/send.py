"""`amqfast send`."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from io import BufferedIOBase
from typing import Any, cast

import click

import amqfast
from amqfast.cli._exits import Exit, Failure, code_for
from amqfast.cli._format import from_line, read_value
from amqfast.cli._lines import line_batches
from amqfast.cli._options import DESTINATION, Connector, connection_options
from amqfast.cli._output import counted, note

_BATCH = 1000
_MOST_BAD_INPUTS = 100
_SECONDS = click.FloatRange(min=0)


def _properties(ctx: click.Context, param: click.Parameter, pairs: list[str]) -> dict[str, Any]:
    properties = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals or not name.removesuffix(":"):
            raise click.BadParameter(f"{pair!r} is not NAME=TEXT or NAME:=JSON")
        try:
            value = read_value(json.loads(text)) if name.endswith(":") else text
        except (ValueError, OverflowError, RecursionError) as error:
            raise click.BadParameter(f"{pair!r:.80} has no JSON value: {error}") from None
        properties[name.removesuffix(":")] = value
    return properties


def _encoding(ctx: click.Context, param: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding") from None
    return name


@click.command("send")
@click.argument("destination", type=DESTINATION)
@click.argument("bodies", nargs=-1)
@click.option(
    "-f",
    "--file",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help="Send this file (- is stdin) as one message. With --json, read lines from it.",
)
@click.option("--json", "as_json", is_flag=True, help="Each line is a message in JSON.")
@click.option("--bytes", "as_bytes", is_flag=True, help="Send bytes messages in place of text.")
@click.option(
    "--encoding",
    metavar="NAME",
    default="utf-8-sig",
    callback=_encoding,
    help="Of files and stdin.  [default: UTF-8]",
)
@click.option(
    "-p",
    "--property",
    "properties",
    metavar="NAME=TEXT",
    multiple=True,
    callback=_properties,
    help="Set a property. NAME:=JSON gives it another type.",
)
@click.option("--persistent/--non-persistent", default=None, help="Persistent by default.")
@click.option("--priority", type=click.IntRange(0, 9), help="4 by default.")
@click.option("--ttl", type=_SECONDS, metavar="SECONDS", help="Time until expiry. 0 is never.")
@click.option("--delay", type=_SECONDS, metavar="SECONDS", help="Time until delivery.")
@click.option("--correlation-id", help="The JMSCorrelationID.")
@click.option("--reply-to", type=DESTINATION, help="Where answers should go.")
@click.option("--type", help="The JMSType.")
@click.option("--group", help="The message group.")
@click.option("--compress", is_flag=True, default=None, help="Deflate the bodies.")
@connection_options
def command(
    connect: Connector,
    destination: amqfast.Destination,
    bodies: tuple[str, ...],
    files: tuple[str, ...],
    as_json: bool,
    as_bytes: bool,
    encoding: str,
    **headers: Any,
) -> None:
    """Send each of BODIES, each --file, or else each line of stdin to DESTINATION.

    A bad line is named and left out; the others are sent, and the exit code is 1. Options override
    what a JSON line says.

    \b
    Examples:
      amqfast send orders hello -p region=eu -p attempt:=2
      amqfast send topic://scans --bytes --file page.png
      tail -f app.log | amqfast send logs
      amqfast send orders --json < export.jsonl
    """
    if as_json and as_bytes:
        raise click.UsageError("with --json, each line says its own kind: leave out --bytes")
    if (bodies and files) or (as_json and len(files) > 1):
        raise click.UsageError("give bodies or files, and only one file with --json")
    noun = "argument" if bodies else "file" if files and not as_json else "line"
    given = {name: value for name, value in headers.items() if value not in (None, {})}
    with connect(reconnect=False) as conn:
        sender = _Sender(conn, destination, given, noun, as_json, as_bytes)
        if bodies:
            sender.send_all([bodies])
        elif noun == "file":
            sender.send_all(_contents(files, None if as_bytes else encoding))
        else:
            if not files and sys.stdin.isatty():
                note("type one message a line; Ctrl-D ends")
            with click.open_file(files[0] if files else "-", "rb") as source:
                sender.send_all(line_batches(cast(BufferedIOBase, source), encoding))


def _contents(files: Iterable[str], encoding: str | None) -> Iterator[list[str | bytes]]:
    for path in files:
        with click.open_file(path, "rb") as source:
            data = source.read()
        yield [data.decode(encoding, "surrogateescape") if encoding else data]


class _Sender:
    """Sends in transactions, so that it always knows which inputs the broker has."""

    def __init__(
        self,
        conn: amqfast.Connection,
        destination: amqfast.Destination,
        given: dict[str, Any],
        noun: str,
        as_json: bool,
        as_bytes: bool,
    ) -> None:
        self._session = conn.session(transacted=True)
        self._producer = self._session.producer(destination)
        self._given = given
        self._noun = noun
        self._as_json = as_json
        self._as_bytes = as_bytes
        self._number = 0
        self._confirmed_number = 0
        self._sent = 0
        self._pending = 0
        self._in_doubt = False
        self._bad: list[int] = []

    def send_all(self, batches: Iterable[Iterable[str | bytes]]) -> None:
        try:
            for batch in batches:
                for item in batch:
                    self._add(item)
                self._commit()
        except KeyboardInterrupt:
            if self._number > self._confirmed_number:
                note(self._account(stopped=True))
            raise
        except (amqfast.Error, OSError, ValueError, Failure) as error:
            self._in_doubt &= not isinstance(error, amqfast.TransactionRolledBack)
            raise Failure(f"{error}; {self._account(stopped=True)}", code_for(error)) from error
        if self._bad:
            raise Failure(self._account(stopped=False), Exit.FAILED)
        if sys.stderr.isatty():
            note(self._account(stopped=False))

    def _add(self, item: str | bytes) -> None:
        self._number += 1
        if self._noun == "line" and (not item or item.isspace()):
            return
        try:
            body, options = self._compose(item)
            self._producer.send(body, **options)
        except (ValueError, amqfast.Unsupported) as error:
            note(f"{self._noun} {self._number}: {error}")
            self._bad.append(self._number)
            if len(self._bad) == _MOST_BAD_INPUTS:
                self._commit()
                raise Failure(
                    f"gave up after {counted(len(self._bad), 'bad ' + self._noun)}"
                ) from None
            return
        self._pending += 1
        if self._pending == _BATCH:
            self._commit()

    def _compose(self, item: str | bytes) -> tuple[object, dict[str, Any]]:
        if isinstance(item, bytes):
            return item, self._given
        if self._as_bytes:
            return item.encode(errors="surrogateescape"), self._given
        _check_text(item)
        if not self._as_json:
            return item, self._given
        body, options = from_line(item.removeprefix("\ufeff"))  # from files joined by cat
        if self._given:
            properties = options.get("properties", {}) | self._given.get("properties", {})
            options |= self._given | {"properties": properties}
        if "ttl" in options:
            options.pop("expiration", None)
        elif (expiration := options.get("expiration")) and expiration < datetime.now(UTC):
            raise ValueError("it has expired, so the broker would drop it: give a new --ttl, or 0")
        return body, options

    def _commit(self) -> None:
        if self._pending:
            self._in_doubt = True
            self._session.commit()
        self._sent += self._pending
        self._confirmed_number, self._pending, self._in_doubt = self._number, 0, False

    def _account(self, stopped: bool) -> str:
        noun, following = self._noun, self._confirmed_number + 1
        parts = [f"sent {counted(self._sent)}"]
        if self._in_doubt:
            parts.append(f"{noun}s {following} to {self._number} were all sent, or none")
            following = self._number + 1
        missing = [f"{noun} {number}" for number in self._bad if number < following]
        if stopped:
            missing.append(f"everything from {noun} {following} on")
        if missing:
            parts.append(f"not sent: {', '.join(missing)}")
        return "; ".join(parts)


def _check_text(text: str) -> None:
    """Decoding has turned bad bytes into lone surrogates. UTF-16 read as UTF-8 is full of NULs."""
    with suppress(UnicodeEncodeError):
        if not text.startswith("\0") and (text.isascii() or text.encode()):
            return
    raise ValueError("it is not UTF-8 text: name its --encoding, such as utf-16 or cp1252")
