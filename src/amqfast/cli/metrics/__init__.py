"""`amqfast metrics`."""

import secrets
import time

import click

import amqfast
from amqfast.cli._exits import Failure, needs_extra
from amqfast.cli._monitor import Monitor
from amqfast.cli._options import DESTINATION, POSITIVE, Connector, connection_options
from amqfast.cli._output import note

_HOST = "127.0.0.1"
_CHECK_INTERVAL = 0.5


@click.command("metrics")
@click.argument("destinations", metavar="[DESTINATION]...", type=DESTINATION, nargs=-1)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=9616,
    show_default=True,
    metavar="PORT",
    help="0 picks a free one.",
)
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=500,
    show_default=True,
    metavar="N",
    help="How many destinations, and how many clients, get labels of their own.",
)
@click.option(
    "--interval",
    type=POSITIVE,
    default=5,
    show_default=True,
    metavar="SECONDS",
    help="How often to ask the broker for its queues' counts.",
)
@connection_options
def command(
    connect: Connector,
    destinations: tuple[amqfast.Destination, ...],
    port: int,
    limit: int,
    interval: float,
) -> None:
    """Serve a broker's connections, destinations, queue counts and trouble to Prometheus.

    It listens on loopback. Its URL is the one line on stdout, written once it is ready. With a
    DESTINATION, which may be a wildcard, only those that it covers get labels of their own.

    \b
    Examples:
      amqfast metrics --port 9616
      amqfast metrics 'orders.>' 'topic://prices.>' --limit 2000
    """
    with needs_extra("metrics"):
        from prometheus_client import CollectorRegistry, start_http_server

        from amqfast.cli.metrics.collector import BrokerCollector

    with (
        connect(client_id=f"amqfast-metrics-{secrets.token_hex(4)}") as conn,
        Monitor(conn, interval) as monitor,
    ):
        registry = CollectorRegistry()
        registry.register(BrokerCollector(monitor, limit, destinations))
        try:
            server, _ = start_http_server(port, _HOST, registry)
        except OSError as error:
            raise Failure(f"can't listen on {_HOST}:{port}: {error.strerror}") from error
        note("serving; Ctrl-C stops it")
        click.echo(f"http://{_HOST}:{server.server_port}/metrics")
        while True:
            monitor.check()
            time.sleep(_CHECK_INTERVAL)
