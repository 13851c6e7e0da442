"""`amqfast receive`."""

import math
import sys
from collections.abc import Callable

import click
from click.core import ParameterSource

import amqfast
from amqfast import Destination, Message, java
from amqfast.cli._exits import Exit, Failure
from amqfast.cli._format import to_record
from amqfast.cli._options import (
    DESTINATION,
    Connector,
    client_id_option,
    connection_options,
    count_option,
    selector_option,
)
from amqfast.cli._origins import Origins
from amqfast.cli._output import counted, for_people, json_line, json_option, note
from amqfast.cli._selection import Selection
from amqfast.cli._stdout import Stdout
from amqfast.text import printable

_BATCH = 1000


@click.command("receive")
@click.argument("destination", type=DESTINATION)
@selector_option
@count_option
@click.option("--durable", metavar="NAME", help="Use this durable subscription to the topic.")
@client_id_option
@click.option("--raw", is_flag=True, help="Write text and bytes bodies exactly, with no newline.")
@json_option
@connection_options
def command(
    connect: Connector,
    destination: Destination,
    selector: str | None,
    count: int | None,
    durable: str | None,
    client_id: str | None,
    raw: bool,
    as_json: bool,
) -> None:
    """Consume messages from DESTINATION, and write one body a line.

    A message is acknowledged only once it is written out. It goes on until Ctrl-C or --count, or,
    if --timeout is given, until no message has come for that long.

    \b
    Examples:
      amqfast receive orders --timeout 1 --json > orders.jsonl
      amqfast receive scans --count 1 --raw > page.png
      amqfast receive topic://prices --client-id desk --durable prices
    """
    if raw and as_json:
        raise click.UsageError("give --raw or --json, not both")
    if durable is not None and not (durable and destination.is_topic):
        raise click.UsageError(f"--durable needs a name and a topic: topic://{destination.name}")
    timeout_source = click.get_current_context().get_parameter_source("timeout")
    patience = None if timeout_source is ParameterSource.DEFAULT else connect.timeout
    with connect(client_id=client_id) as conn:
        if durable and conn.client_id == conn.id:
            raise click.UsageError("--durable needs a --client-id, the same on every run")
        render: Callable[[Message], bytes] = _exact_body if raw else _body_line
        if as_json:
            render = _json_renderer(Selection(conn, destination, selector))
        consumer = conn.session("individual").consumer(
            destination,
            selector=selector,
            durable=durable,
            prefetch=None if count is None else min(count, _BATCH),
        )
        written, skipped = _copy(consumer, render, count or math.inf, patience)
        if (
            selector
            and conn.broker_kind == "classic"
            and not destination.is_topic
            and written != count
        ):
            note(
                "on Classic a selector sees only the head of a queue: amqfast move reaches further"
            )
    if skipped:
        raise Failure(f"{counted(skipped)} could not be written, and stay", Exit.INCOMPLETE)
    if count and written < count:
        raise Failure(f"only {written:,} of {counted(count)} came in time", Exit.INCOMPLETE)


def _copy(
    consumer: amqfast.Consumer,
    render: Callable[[Message], bytes],
    wanted: float,
    patience: float | None,
) -> tuple[int, int]:
    """Returns how many messages were written, and how many could not be."""
    stdout = Stdout()
    written = skipped = 0
    while written < wanted:
        limit = 1 if stdout.one_by_one else int(min(wanted - written, _BATCH))
        messages = consumer.receive_batch(limit, patience)
        if not messages:
            break
        rendered = []
        for message in messages:
            try:
                rendered.append((message, render(message)))
            except (amqfast.ProtocolError, ValueError) as error:
                note(f"can't write {message.id}: {error}")
                skipped += 1
        _write_and_acknowledge(stdout, rendered)
        written += len(rendered)
    return written, skipped


def _write_and_acknowledge(stdout: Stdout, rendered: list[tuple[Message, bytes]]) -> None:
    start = stdout.written

    def acknowledge() -> None:
        room = stdout.safely_out() - start
        for message, data in rendered:
            room -= len(data)
            if room < 0:
                break
            message.ack()

    try:
        stdout.write(b"".join(data for _, data in rendered))
    finally:
        try:
            acknowledge()
        except KeyboardInterrupt:
            acknowledge()  # or else the rest of the batch would be received twice
            raise


def _body_line(message: Message) -> bytes:
    if message.kind == "object":  # its description would be all that is left of it
        raise ValueError("an object message needs --json or --raw")
    return f"{printable(for_people(message))}\n".encode(sys.stdout.encoding, "backslashreplace")


def _exact_body(message: Message) -> bytes:
    match message.body:
        case str(text):
            return text.encode(errors="surrogatepass")
        case bytes(data) | java.Serialized(data):
            return data
    raise ValueError(f"a {message.kind} message has no raw form: use --json")


def _json_renderer(selection: Selection) -> Callable[[Message], bytes]:
    origins = Origins(selection)
    return lambda message: json_line(to_record(message, origins.of(message))).encode()
