"""Opening Classic's JDBC store with whichever driver the user has."""

import os
import re
from contextlib import closing
from importlib import import_module
from typing import Any

import click

from amqfast import ManagementError
from amqfast.cli._exits import Exit, Failure, needs_extra
from amqfast.cli._options import ask_password
from amqfast.management import Subscription, stored_subscriptions

_PASSWORD_IN_URL = re.compile(r"(?i)password=([^&;\s]+)|://[^/:]*:(\S+)@|:\w+/(\S+)@|^\w+/(\S+)@")


def read_store(url: str, driver: str | None, user: str | None, prefix: str) -> list[Subscription]:
    login = {} if user is None else {"user": user}
    if password := os.environ.get("AMQFAST_STORE_PASSWORD") or (user and ask_password("the store")):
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
