"""`amqfast subscriptions`."""

import os
import re
import sys
from contextlib import closing
from importlib import import_module
from typing import Any

import click

from amqfast import ManagementError
from amqfast.cli._exits import Exit, Failure, needs_extra
from amqfast.cli._options import Connector, connection_options
from amqfast.cli._output import json_option, note, write_json, write_table
from amqfast.cli.manage import address_option
from amqfast.management import Subscription, stored_subscriptions

_PASSWORD_IN_URL = re.compile(r"(?i)password=([^&;\s]+)|://[^/:]*:(\S+)@|:\w+/(\S+)@|^\w+/(\S+)@")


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
@address_option
@json_option
@connection_options
def command(
    connect: Connector,
    store: str | None,
    driver: str | None,
    store_user: str | None,
    prefix: str,
    address: str,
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
        found = _from_store(store.strip(), driver, store_user, prefix)
    elif driver or store_user or prefix:
        raise click.UsageError("--driver, --store-user and --prefix need --store")
    else:
        with connect() as conn:
            found = conn.management(address).subscriptions()
            if conn.broker_kind == "classic":
                note("Classic tells only of active subscriptions; --store lists offline ones too")
    if as_json:
        write_json(subscription.to_dict() for subscription in found)
    else:
        rows = [(*each[:-1], {True: "yes", False: "no", None: None}[each.active]) for each in found]
        write_table([field.replace("_", " ") for field in Subscription._fields], rows)


def _from_store(url: str, driver: str | None, user: str | None, prefix: str) -> list[Subscription]:
    login = {} if user is None else {"user": user}
    if password := os.environ.get("AMQFAST_STORE_PASSWORD") or _ask_password(user):
        login["password"] = password
    try:
        db = _open(url, driver, login)
    except (Failure, click.UsageError):
        raise
    except Exception as error:  # each driver has its own classes
        reason = _without_passwords(str(error), url)
        raise Failure(f"can't open the store: {reason}", Exit.UNREACHABLE) from None
    with closing(db):
        try:
            return stored_subscriptions(db, prefix)
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--prefix") from None
        except ManagementError as error:
            raise Failure(str(error).partition("\n")[0]) from None


def _ask_password(user: str | None) -> str | None:
    if user is None or not sys.stdin.isatty():
        return None
    return str(click.prompt("Password for the store", "", hide_input=True, err=True))


def _open(url: str, driver: str | None, login: dict[str, str]) -> Any:
    if driver is None:
        url = url.removeprefix("jdbc:")
        if not url.startswith(("postgresql://", "postgres://")):
            raise click.UsageError("name the store's --driver: its JDBC jar, or a DB-API module")
        with needs_extra("store"):
            return import_module("psycopg").connect(url, **login)
    if driver.lower().endswith(".jar"):
        if not os.path.isfile(driver):
            raise click.BadParameter(f"there is no file {driver}", param_hint="--driver")
        with needs_extra("store"):
            import_module("jpype").startJVM(classpath=[driver], interrupt=False)
        return import_module("jpype.dbapi2").connect(url, driver_args=login)
    try:
        module = import_module(driver)
    except ImportError as error:
        raise click.BadParameter(str(error), param_hint="--driver") from None
    return module.connect(url, **login)


def _without_passwords(text: str, url: str) -> str:
    """Drivers repeat the URL in their errors."""
    for found in _PASSWORD_IN_URL.finditer(url):
        text = text.replace(found[found.lastindex or 0], "***")
    return " ".join(text.split())
