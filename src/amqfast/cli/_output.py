"""Results on stdout, for people or for programs; notes and questions on stderr."""

import io
import json
import sys
from collections.abc import Iterable, Sequence

import click

from amqfast import Message
from amqfast.text import printable

_NO_NEWS = (
    "a signal interrupted",  # Ctrl-C inside a read costs the link, but the command is ending
    "maxBrowsePageSize",  # the library guesses from the count alone, and the commands check
)

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Write JSON Lines, for programs."
)


def json_line(record: object) -> str:
    """One line of JSON. It is ASCII, so it is safe in any terminal and any encoding."""
    return json.dumps(record) + "\n"


def write_json(records: Iterable[object]) -> None:
    """Write JSON Lines, and flush them."""
    sys.stdout.writelines(map(json_line, records))
    flush()


def write_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write aligned columns, numbers to the right. `None` is `-`, and nothing is cut or wrapped.

    rich's own tables take a second for every few thousand rows.
    """
    values = list(rows)
    columns = []
    for index, heading in enumerate(headings):
        column = [row[index] for row in values]
        texts = [heading.upper(), *("-" if each is None else printable(each) for each in column)]
        widths = [_width(text) for text in texts]
        widest = max(widths)
        gaps = [" " * (widest - width) for width in widths]
        numeric = any(type(each) in (int, float) for each in column)
        columns.append(map(str.__add__, *((gaps, texts) if numeric else (texts, gaps))))
    top, *lines = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    click.echo("\n".join([click.style(top, bold=True), *lines]))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def for_people(message: Message) -> str:
    """A body as text. The caller escapes it."""
    body = message.body
    return body if type(body) is str else "" if body is None else repr(body)


def counted(count: int, noun: str = "message") -> str:
    """`1 message`, `2,000 messages`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def flush() -> None:
    """Hand stdout's buffer to the operating system."""
    sys.stdout.flush()


def note(text: str) -> None:
    """One line on stderr."""
    print(f"amqfast: {printable(text)}", file=sys.stderr, flush=True)


def prepare_streams() -> None:
    """Escape what stdout's encoding lacks, in place of failing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def show_warnings() -> None:
    """Pass on the library's warnings, such as a lost link, as notes."""
    import logging

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            text = record.getMessage()
            if not any(words in text for words in _NO_NEWS):
                note(f"warning: {text}")

    logger = logging.getLogger("amqfast")
    if not logger.handlers:
        logger.addHandler(Notes(logging.WARNING))
