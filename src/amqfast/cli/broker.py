"""`amqfast broker`."""

from contextlib import suppress
from typing import Literal

import click

from amqfast.cli._exits import Failure
from amqfast.cli._output import note


@click.command("broker")
@click.option(
    "--kind", type=click.Choice(["classic", "artemis"]), default="classic", show_default=True
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=61616,
    show_default=True,
    metavar="PORT",
    help="0 picks a free one.",
)
@click.option("--version", metavar="RELEASE", help="The release to download, such as 5.19.1.")
@click.option(
    "--home",
    type=click.Path(exists=True, file_okay=False),
    help="Run this installed distribution.  [default: ACTIVEMQ_HOME or ARTEMIS_HOME]",
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False),
    help="Keep the messages here. Otherwise they go with the broker.",
)
@click.option(
    "--advisories",
    type=click.Choice(["on", "off", "all"]),
    help="all adds the optional ones.  [default: on for Classic, off for Artemis]",
)
def command(
    kind: Literal["classic", "artemis"],
    port: int,
    version: str | None,
    home: str | None,
    data_dir: str | None,
    advisories: str | None,
) -> None:
    """Run a real Apache broker on loopback, without a login, until Ctrl-C.

    It is downloaded on first use. Its URL is the one line on stdout, written once it is ready.

    \b
    Examples:
      amqfast broker
      amqfast broker --kind artemis --port 0
      amqfast broker --version 5.19.1 --data-dir ./data
    """
    from amqfast.testing import Broker

    setting: bool | Literal["all"] | None = None
    if advisories:
        setting = "all" if advisories == "all" else advisories == "on"
    try:
        broker = Broker(
            kind, port=port, version=version, home=home, data_dir=data_dir, advisories=setting
        )
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    with broker, suppress(KeyboardInterrupt):
        note(f"ActiveMQ {kind.title()} {broker.version} is ready; Ctrl-C stops it")
        note(f"its log is {broker.log}")
        click.echo(broker.url)
        status = broker.wait()
        raise Failure(f"the broker ended by itself, with status {status}")
