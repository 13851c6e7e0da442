"""`amqfast doctor`."""

import secrets
import shutil
import signal
import statistics
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import amqfast
from amqfast.cli._event_lines import wants_colour
from amqfast.cli._exits import Exit, Failure
from amqfast.cli._kinds import Kind, kinds_option
from amqfast.cli._options import Connector, connection_options
from amqfast.cli._output import json_option, note, write_json
from amqfast.cli.doctor import artemis, classic
from amqfast.cli.doctor.findings import Finding, Status
from amqfast.destinations import special_mark
from amqfast.text import printable

_PINGS = 5
_COLOURS = {
    Status.ON: "green",
    Status.OFF: "red",
    Status.DENIED: "red",
    Status.UNKNOWN: "yellow",
    Status.NEVER: "bright_black",
}


@click.command("doctor")
@click.option(
    "--prefix",
    metavar="TEXT",
    default="",
    help="Start the trial's names with this, such as 'orders.', to meet their policy and rights.",
)
@click.option("--passive", is_flag=True, help="Hold no trial: make no queue or topic.")
@kinds_option("--expect", "expected", help="Exit with 5 unless these events are on.")
@json_option
@connection_options
def command(
    connect: Connector, prefix: str, passive: bool, expected: list[Kind], as_json: bool
) -> None:
    """Check a broker, and say which events this user can get and what turns on the others.

    Classic doesn't tell its settings, so the doctor holds a trial: it sends a few messages to a
    new queue and a new topic, sees which events come, and deletes both.

    \b
    Examples:
      amqfast doctor --url ssl://broker:61617 --user ops
      amqfast doctor --prefix orders.
      amqfast doctor --expect SlowConsumer,MessageDeadLettered
    """
    if special_mark(prefix, also="#:"):
        raise click.BadParameter("it must be the plain start of a name", param_hint="--prefix")
    with connect(client_id=f"amqfast-doctor-{secrets.token_hex(4)}") as conn:
        facts = _facts(conn, connect.timeout)
        if as_json:
            write_json([facts])
        else:
            _echo(_fact_lines(facts))
        examine = artemis.examine if conn.broker_kind == "artemis" else classic.examine
        with _finishing_first():
            findings = list(examine(conn, None if passive else prefix.strip(), connect.timeout))
    if as_json:
        write_json(finding.to_dict() for finding in findings)
    else:
        _echo(_finding_lines(findings))
        if not (prefix or passive) and any(finding.status is Status.OFF for finding in findings):
            click.echo(
                "\nSettings may differ by destination: --prefix orders. checks those of orders.>"
            )
    for kind in expected:
        _require(kind, findings)


@contextmanager
def _finishing_first() -> Iterator[None]:
    """Put off one Ctrl-C or SIGTERM: a trial that is broken off can't be sure to clear up."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    received: list[int] = []

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def put_off(number: int, frame: object) -> None:
        restore()
        received.append(number)
        note("finishing, to leave nothing behind; another Ctrl-C stops it at once")

    for number in handlers:
        signal.signal(number, put_off)
    try:
        yield
    finally:
        restore()
        if received:
            signal.raise_signal(received[0])


def _facts(conn: amqfast.Connection, timeout: float) -> dict[str, Any]:
    link = conn.link_info
    if link is None:
        raise conn.last_error or amqfast.ConnectionLost("the link was lost")
    return {
        "check": "broker",
        "kind": conn.broker_kind,
        "version": artemis.version(conn)
        if conn.broker_kind == "artemis"
        else link.provider_version,
        "name": conn.broker_name,
        "url": conn.url,
        "round_trip": statistics.median(conn.ping(timeout) for _ in range(_PINGS)),
        "tls_version": link.tls_version,
        "tls_cipher": link.tls_cipher,
        "certificate_expires": (link.certificate or {}).get("notAfter"),
        "openwire_version": link.openwire_version,
        "tight": link.tight,
        "cache": link.cache,
        "max_frame_size": link.max_frame_size,
    }


def _fact_lines(facts: dict[str, Any]) -> Iterator[str]:
    tls = "none: passwords and messages travel in the clear"
    if facts["tls_version"]:
        tls = "{tls_version}, {tls_cipher}; certificate valid until {certificate_expires}"
    release = facts["version"] or "(version not told)"
    lines = {
        "Broker": f"ActiveMQ {facts['kind'].title()} {release}, named {facts['name']}",
        "URL": facts["url"],
        "TLS": tls.format_map(facts),
        "Round trip": f"{facts['round_trip'] * 1000:.2f} ms",
        "OpenWire": f"version {facts['openwire_version']},"
        f" {'tight' if facts['tight'] else 'loose'},"
        f" cache {'on' if facts['cache'] else 'off'},"
        f" frames up to {facts['max_frame_size'] / 2**20:,.1f} MiB",
    }
    for label, text in lines.items():
        yield f"{click.style(f'{label:11}', bold=True)} {printable(text)}"


def _finding_lines(findings: list[Finding]) -> Iterator[str]:
    """By status. Findings that would say the same thing share a paragraph."""
    width = max(40, min(shutil.get_terminal_size().columns, 100))
    margin = " " * 12

    def paragraph(text: str, indent: str) -> list[str]:
        return textwrap.wrap(
            printable(text),
            width,
            initial_indent=indent,
            subsequent_indent=indent,
            break_on_hyphens=False,
            break_long_words=False,
        )

    for status, colour in _COLOURS.items():
        alike: dict[tuple[str | None, str | None], list[str]] = {}
        for finding in findings:
            if finding.status is status:
                alike.setdefault((finding.setting, finding.detail), []).append(finding.check)
        lines = []
        for (setting, detail), checks in alike.items():
            lines += paragraph(", ".join(checks), margin)
            for text in filter(None, (setting and f"setting: {setting}", detail)):
                lines += (click.style(line, dim=True) for line in paragraph(text, margin + "  "))
        if lines:
            yield ""
            yield click.style(f"{status:12}", fg=colour, bold=True) + lines[0].lstrip()
            yield from lines[1:]


def _require(kind: Kind, findings: list[Finding]) -> None:
    related = [
        finding
        for finding in findings
        if finding.kind and (issubclass(finding.kind, kind) or issubclass(kind, finding.kind))
    ]
    if not related:
        raise Failure(f"the doctor has no check for {kind.__name__}", Exit.USAGE)
    for finding in related:
        if finding.status is not Status.ON:
            remedy = f"; it needs {finding.setting}" if finding.setting else ""
            raise Failure(f"{finding.check}: {finding.status}{remedy}", Exit.UNSUPPORTED)


def _echo(lines: Iterator[str]) -> None:
    click.echo("\n".join(lines), color=wants_colour())
