"""Options and arguments that commands share."""

import functools
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import amqfast
from amqfast import url as urls
from amqfast.cli._exits import Exit, Failure
from amqfast.cli._output import show_warnings
from amqfast.text import printable

if TYPE_CHECKING:
    from ssl import SSLContext


def _destination(text: str) -> amqfast.Destination:
    try:
        return amqfast.as_destination(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise click.BadParameter(f"{text} is not a number above zero")


DESTINATION = click.types.FuncParamType(_destination)
DESTINATION.name = "destination"
POSITIVE = click.types.FuncParamType(_positive)
POSITIVE.name = "number"
_PEM = click.Path(exists=True, dir_okay=False)

client_id_option = click.option(
    "--client-id", metavar="ID", help="The client id, which durable subscriptions need."
)
selector_option = click.option(
    "-s", "--selector", metavar="SQL", help="Only messages that match this JMS selector."
)
count_option = click.option(
    "-n",
    "--count",
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help="Stop after this many messages.",
)
yes_option = click.option("-y", "--yes", is_flag=True, help="Don't ask first.")

_CONNECTION_OPTIONS = (
    click.option(
        "--url",
        metavar="URL",
        envvar="AMQFAST_URL",
        default="tcp://localhost:61616",
        help="The broker, as Java clients name it.  [default: AMQFAST_URL, or localhost:61616]",
    ),
    click.option(
        "-u",
        "--username",
        "--user",
        metavar="NAME",
        help="The password comes from AMQFAST_PASSWORD or a prompt.  [default: AMQFAST_USERNAME]",
    ),
    click.option(
        "--timeout",
        type=POSITIVE,
        metavar="SECONDS",
        default=10,
        show_default=True,
        help="How long to wait for the broker.",
    ),
    click.option("--tls-ca", type=_PEM, help="Trust the authorities in this PEM file."),
    click.option("--tls-cert", type=_PEM, help="Present the client certificate in this PEM file."),
    click.option("--tls-key", type=_PEM, help="Its private key, if that is in another file."),
    click.option(
        "--management-address",
        "--address",
        metavar="NAME",
        help="Artemis's, if it has been changed.  [default: AMQFAST_MANAGEMENT_ADDRESS]",
    ),
)


class Connector(NamedTuple):
    """The connection options. Call it, with any further arguments of `connect`, to connect."""

    url: str
    username: str | None
    timeout: float
    tls_ca: str | None
    tls_cert: str | None
    tls_key: str | None
    management_address: str | None

    def __call__(self, **more: Any) -> amqfast.Connection:
        return amqfast.connect(**self.arguments() | more)

    def __repr__(self) -> str:
        return f"Connector({urls.parse(self.url)!r})"

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments for either `connect`. On a terminal, asks once for a password."""
        show_warnings()
        target = urls.parse(self.url)
        username = self.username or target.username or os.environ.get("AMQFAST_USERNAME")
        password = None
        if username and not target.password and "AMQFAST_PASSWORD" not in os.environ:
            password = ask_password(username)
        return {
            "url": self.url,
            "username": username,
            "password": password,
            "timeout": self.timeout,
            "ssl": self._tls_context(target),
            "management_address": self.management_address,
        }

    def _tls_context(self, target: urls.Target) -> "SSLContext | None":
        if not (self.tls_ca or self.tls_cert or self.tls_key):
            return None
        if not all(endpoint.tls for endpoint in target.endpoints):
            raise Failure("the --tls options need an ssl:// URL", Exit.USAGE)
        if self.tls_key and not self.tls_cert:
            raise Failure("--tls-key needs --tls-cert", Exit.USAGE)
        import ssl

        loading = f"{self.tls_ca} as PEM certificates"
        try:
            context = ssl.create_default_context(cafile=self.tls_ca)
            if self.tls_cert:
                loading = f"{self.tls_cert} and its key as PEM"
                context.load_cert_chain(self.tls_cert, self.tls_key)
        except ssl.SSLError as error:
            raise Failure(f"can't read {loading}: {error.strerror}", Exit.USAGE) from error
        context.check_hostname = any(endpoint.verify_host_name for endpoint in target.endpoints)
        return context


@functools.cache
def ask_password(whose: str) -> str | None:
    """Ask once, and only on a terminal."""
    if not sys.stderr.isatty():
        return None
    from getpass import getpass

    try:
        return getpass(f"Password for {printable(whose)}: ")
    except EOFError:
        raise click.Abort from None


def connection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--url` and the rest, gathered in its `connect: Connector` parameter."""

    @functools.wraps(command)
    def gather(**options: Any) -> None:
        connect = Connector(*(options.pop(name) for name in Connector._fields))
        command(connect=connect, **options)

    for option in reversed(_CONNECTION_OPTIONS):
        option(gather)
    return gather


def confirm(question: str, yes: bool) -> None:
    """Ask before a destructive step, on a terminal. Scripts, and `--yes`, go ahead."""
    if yes or not sys.stdin.isatty():
        return
    if not click.confirm(printable(question), err=True):
        raise Failure("nothing was changed")
