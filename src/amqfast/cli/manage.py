"""`amqfast manage`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

import amqfast
from amqfast.cli._exits import Failure
from amqfast.cli._options import DESTINATION, Connector, confirm, connection_options, yes_option
from amqfast.cli._output import counted, json_option, write_json
from amqfast.text import printable

# How the names of Artemis's operations that change nothing begin.
_READING = ("browse", "count", "get", "is", "list", "peek")
_TAKE_A_NAME = ("-u", "--user", "--username", "--management-address", "--address")


class _Actions(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Options belong to the action, also when they are written before it."""
        for index, word in enumerate(args):
            if word in self.commands and not (index and args[index - 1] in _TAKE_A_NAME):
                args = [word, *args[:index], *args[index + 1 :]]
                break
        return super().parse_args(ctx, args)


@click.group("manage", cls=_Actions)
def command() -> None:
    """Count, remove and purge messages; call Artemis's management operations.

    \b
    Examples:
      amqfast manage count orders
      amqfast manage remove orders ID:host-40163-1767225600000-1:1:1:1:7
      amqfast manage purge orders --yes
      amqfast manage attribute broker Version
      amqfast manage invoke queue.orders countMessages "region = 'eu'"
    """


def _common_options(action: Callable[..., None]) -> Callable[..., None]:
    return json_option(connection_options(action))


@contextmanager
def _connected(connect: Connector) -> Iterator[amqfast.Connection]:
    """A name or an id that management refuses is a mistake on the command line."""
    with connect() as conn:
        try:
            yield conn
        except ValueError as error:
            raise click.UsageError(str(error)) from None


def _report(as_json: bool, record: object, text: object) -> None:
    if as_json:
        write_json([record])
    elif text is not None:
        click.echo(printable(text) if isinstance(text, str) else json.dumps(text))


@command.command()
@click.argument("queue", type=DESTINATION)
@_common_options
def count(connect: Connector, as_json: bool, queue: amqfast.Destination) -> None:
    """Print the number of messages in QUEUE."""
    with _connected(connect) as conn, conn.management() as management:
        depth = management.message_count(queue)
    _report(as_json, {"queue": queue.name, "count": depth}, depth)


@command.command()
@click.argument("queue", type=DESTINATION)
@click.argument("message_id")
@yes_option
@_common_options
def remove(
    connect: Connector,
    as_json: bool,
    yes: bool,
    queue: amqfast.Destination,
    message_id: str,
) -> None:
    """Delete one message from QUEUE. Fails if it isn't there."""
    with _connected(connect) as conn, conn.management() as management:
        confirm(f"Delete {message_id} from {queue}?", yes)
        if not management.remove_message(queue, message_id):
            raise Failure(f"{message_id} is not in {queue}")
    _report(as_json, {"queue": queue.name, "removed": 1}, f"Removed {message_id} from {queue}.")


@command.command()
@click.argument("queue", type=DESTINATION)
@yes_option
@_common_options
def purge(connect: Connector, as_json: bool, yes: bool, queue: amqfast.Destination) -> None:
    """Delete every message in QUEUE, except those that consumers hold."""
    with _connected(connect) as conn, conn.management() as management:
        size = ""
        with suppress(amqfast.ManagementError):  # Classic may be unable to count
            size = f" ({counted(management.message_count(queue))})"
        confirm(f"Delete everything in {queue}{size}?", yes)
        removed = management.purge(queue)
    record = {"queue": queue.name, "removed": removed}
    _report(as_json, record, f"Removed {counted(removed)} from {queue}.")


@command.command()
@click.argument("resource")
@click.argument("name")
@_common_options
def attribute(connect: Connector, as_json: bool, resource: str, name: str) -> None:
    """Print an attribute of RESOURCE: broker, queue.NAME, address.NAME... (Artemis)."""
    with _connected(connect) as conn, conn.management() as management:
        value = management.attribute(resource, name)
    _report(as_json, value, value)


@command.command(context_settings={"ignore_unknown_options": True})  # for negative numbers
@click.argument("resource")
@click.argument("operation")
@click.argument("arguments", nargs=-1)
@yes_option
@_common_options
def invoke(
    connect: Connector,
    as_json: bool,
    yes: bool,
    resource: str,
    operation: str,
    arguments: tuple[str, ...],
) -> None:
    """Call an operation of RESOURCE, and print its result (Artemis).

    An argument that is a number, true, false, null or a "quoted string" is read as JSON. Any other
    is a string.
    """
    values = [_value_of(word) for word in arguments]
    with _connected(connect) as conn, conn.management() as management:
        call = f"{operation}({json.dumps(values)[1:-1]})"
        confirm(f"Call {call} on {resource}?", yes or operation.startswith(_READING))
        result = management.invoke(resource, operation, *values)
    _report(as_json, result, result)


def _value_of(word: str) -> Any:
    if word.startswith("--"):
        raise click.NoSuchOption(word)
    try:
        value = json.loads(word, parse_constant=str)
    except ValueError:
        return word
    # Operations take their options as JSON inside a string.
    return word if isinstance(value, dict | list) else value
