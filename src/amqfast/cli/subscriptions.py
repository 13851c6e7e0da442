"""`amqfast subscriptions`."""

import click

from amqfast.cli._options import Connector, connection_options
from amqfast.cli._output import json_option, note, write_json, write_table
from amqfast.cli._stores import read_store
from amqfast.management import Subscription


@click.command("subscriptions")
@click.option("--store", metavar="URL", help="Read Classic's JDBC store, and not the broker.")
@click.option(
    "--driver",
    metavar="JAR|MODULE",
    help="The store's JDBC driver, or a DB-API module. PostgreSQL needs none.",
)
@click.option(
    "--store-user",
    metavar="NAME",
    help="The password comes from AMQFAST_STORE_PASSWORD or a prompt.",
)
@click.option("--prefix", default="", help="The store's tablePrefix.")
@json_option
@connection_options
def command(
    connect: Connector,
    store: str | None,
    driver: str | None,
    store_user: str | None,
    prefix: str,
    as_json: bool,
) -> None:
    """List durable subscriptions.

    Artemis tells of all, with their backlog. Classic tells only of the active ones, but its JDBC
    store has them all.

    \b
    Examples:
      amqfast subscriptions
      amqfast subscriptions --store postgresql://db/activemq --store-user reader
      amqfast subscriptions --store jdbc:oracle:thin:@db:1521/amq --driver ojdbc11.jar --json
    """
    if store is not None:
        found = read_store(store.strip(), driver, store_user, prefix)
    elif driver or store_user or prefix:
        raise click.UsageError("--driver, --store-user and --prefix need --store")
    else:
        with connect() as conn:
            found = conn.management().subscriptions()
            if conn.broker_kind == "classic":
                note("Classic tells only of active subscriptions; --store lists offline ones too")
    if as_json:
        write_json(subscription.to_dict() for subscription in found)
    else:
        rows = [(*each[:-1], {True: "yes", False: "no", None: None}[each.active]) for each in found]
        write_table([field.replace("_", " ") for field in Subscription._fields], rows)
