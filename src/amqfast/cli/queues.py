"""`amqfast queues`."""

import click

import amqfast
from amqfast.cli._options import DESTINATION, Connector, connection_options
from amqfast.cli._output import json_option, note, write_json, write_table
from amqfast.management import QueueInfo


@click.command("queues")
@click.argument("pattern", type=DESTINATION, required=False)
@json_option
@connection_options
def command(connect: Connector, pattern: amqfast.Destination | None, as_json: bool) -> None:
    """List the broker's queues with their counts, or those that PATTERN covers.

    \b
    Examples:
      amqfast queues
      amqfast queues 'orders.>'
      amqfast queues --json | jq -r 'select(.depth > 0 and .consumers == 0).name'
    """
    if pattern is not None and not isinstance(pattern, amqfast.Queue):
        raise click.UsageError(f"the pattern must name queues, not {pattern}")
    with connect() as conn:
        queues = conn.management().queues()
    if pattern is not None:
        queues = [queue for queue in queues if pattern.covers(amqfast.Queue(queue.name))]
    if as_json:
        write_json(queue.to_dict() for queue in queues)
    else:
        write_table([field.replace("_", " ") for field in QueueInfo._fields], queues)
    if any(queue.depth is None for queue in queues):
        note("counts need the broker's <statisticsBrokerPlugin/>, and the right to send to it")
