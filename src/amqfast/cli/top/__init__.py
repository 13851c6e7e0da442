"""`amqfast top`."""

import secrets
import sys

import click

from amqfast.cli._exits import needs_extra
from amqfast.cli._monitor import Monitor
from amqfast.cli._options import POSITIVE, Connector, connection_options
from amqfast.cli._output import json_option, write_json, write_table
from amqfast.cli.top.views import TABS, View

_RATES = ("in_rate", "out_rate", "trouble")  # these take time to observe


@click.command("top")
@click.option(
    "--by",
    "tab",
    type=click.Choice(list(TABS)),
    default="destination",
    show_default=True,
    help="The view to start in.",
)
@click.option("--sort", metavar="COLUMN", help="Such as consumers, depth or temporaries.")
@click.option("--filter", "words", metavar="WORDS", default="", help="Only rows with these.")
@click.option(
    "--interval",
    type=POSITIVE,
    default=1,
    show_default=True,
    metavar="SECONDS",
    help="Between pictures.",
)
@click.option("--once", is_flag=True, help="Print the table and stop, as without a terminal.")
@json_option
@connection_options
def command(
    connect: Connector,
    tab: str,
    sort: str | None,
    words: str,
    interval: float,
    once: bool,
    as_json: bool,
) -> None:
    """Show a broker's destinations and clients, and its recent trouble, live.

    \b
    Keys:
      tab, 1-4     view           enter, esc   open a row, go back
      s, <, >      sort column    r            reverse
      /            filter         p, q         pause, quit

    \b
    Examples:
      amqfast top
      amqfast top --filter orders --sort consumers
      amqfast top --by host --once
    """
    view = TABS[tab]._replace(sort=sort and sort.strip().lower(), filter=words)
    fields = [column.field for column in view.page.columns]
    if view.sort and view.sort not in fields:
        raise click.BadParameter(f"by {tab}, it is one of {', '.join(fields)}", param_hint="--sort")
    live = not (once or as_json) and sys.stdout.isatty() and sys.stdin.isatty()
    if live:
        with needs_extra("top"):
            from amqfast.cli.top.app import Top
    with (
        connect(client_id=f"amqfast-top-{secrets.token_hex(4)}") as conn,
        Monitor(conn, interval) as monitor,
    ):
        if not live:
            _print(view, monitor, as_json)
            return
        app = Top(monitor, tab, view, interval)
        if error := app.run():
            raise error
        if app.return_code:
            raise click.exceptions.Exit(app.return_code)


def _print(view: View, monitor: Monitor, as_json: bool) -> None:
    columns = view.page.columns
    shown = {column.field: at for at, column in enumerate(columns) if column.field not in _RATES}
    rows = [
        [None if row[at] == "" else row[at] for at in shown.values()]
        for row in view.rows(monitor.picture())
    ]
    if as_json:
        write_json(dict(zip(shown, row, strict=True)) for row in rows)
    else:
        write_table([field.replace("_", " ") for field in shown], rows)
