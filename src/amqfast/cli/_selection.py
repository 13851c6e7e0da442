"""Which of a queue's messages a command is about, as a selector for either broker."""

from collections.abc import Callable
from typing import Any, NamedTuple

import click

from amqfast import Connection, Destination
from amqfast.cli._options import DESTINATION, selector_option
from amqfast.text import quoted

CAUSE = "dlqDeliveryFailureCause"
# Artemis strips these on their way to OpenWire, but selectors see them.
ARTEMIS_ADDRESS = "_AMQ_ORIG_ADDRESS"
ARTEMIS_QUEUE = "_AMQ_ORIG_QUEUE"
_ARTEMIS_HEADER = "__HDR_ORIG_DESTINATION"


def all_of(*conditions: str | None) -> str | None:
    return " AND ".join(f"({each})" for each in conditions if each) or None


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """`selector`, `origin` and `cause`, for `select`."""
    for option in (
        click.option("--cause", help="Only dead letters whose cause contains this text."),
        click.option("--origin", type=DESTINATION, help="Only dead letters that came from here."),
        selector_option,
    ):
        command = option(command)
    return command


class Selection(NamedTuple):
    conn: Connection
    queue: Destination
    selector: str | None

    @property
    def classic(self) -> bool:
        return self.conn.broker_kind == "classic"

    @property
    def artemis_resource(self) -> str:
        return f"queue.{self.queue.name.rpartition('::')[2]}"

    def narrowed(self, condition: str | None) -> "Selection":
        return self._replace(selector=all_of(self.selector, condition))

    def visible(self) -> int:
        """How many messages one browse shows."""
        with self.conn.session() as session:
            return sum(1 for _ in session.browse(self.queue, selector=self.selector))

    def any(self) -> bool:
        with self.conn.session() as session:
            return any(True for _ in session.browse(self.queue, selector=self.selector))

    def has_way_back(self) -> str:
        """A condition, never null: the origin is known, is another place, and isn't temporary."""

        def elsewhere(name: str) -> str:
            return f"{name} <> {quoted(self.queue)} AND {name} NOT LIKE 'temp-%'"

        if self.classic:  # there, JMSDestination is the original destination if there is one
            return elsewhere("JMSDestination")
        address, header = ARTEMIS_ADDRESS, _ARTEMIS_HEADER
        return (
            f"({address} IS NOT NULL AND {address} <> {quoted(self.queue.name)})"
            f" OR ({address} IS NULL AND {header} IS NOT NULL AND {elsewhere(header)})"
        )


def select(
    conn: Connection,
    queue: Destination,
    selector: str | None,
    origin: Destination | None,
    cause: str | None,
) -> Selection:
    for option, text in (("--selector", selector), ("--cause", cause)):
        if text is not None and not text.strip():  # such as an unset variable of the shell
            raise click.UsageError(f"{option} is empty, which would select everything")
    selection = Selection(conn, queue, selector)
    if selector:
        # On its own first, so that the broker's complaint is about what the user typed.
        with conn.session() as session:
            session.browse(queue, selector=selector)
    if origin:
        selection = selection.narrowed(_from(origin, selection.classic))
    if cause:
        escaped = cause.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        name = CAUSE if selection.classic else f"__HDR_{CAUSE}"
        like = f"LIKE {quoted(f'%{escaped}%')} ESCAPE '!'"
        selection = selection.narrowed(f"{name} {like} OR ({name} IS NULL AND {CAUSE} {like})")
    return selection


def _from(origin: Destination, classic: bool) -> str:
    if classic:
        return f"JMSDestination = {quoted(origin)}"
    address, _, queue = origin.name.partition("::")
    recorded = all_of(
        f"{ARTEMIS_ADDRESS} = {quoted(address)}", queue and f"{ARTEMIS_QUEUE} = {quoted(queue)}"
    )
    return f"({recorded}) OR ({ARTEMIS_ADDRESS} IS NULL AND {_ARTEMIS_HEADER} = {quoted(origin)})"


def only_queue(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
    if value.is_topic:
        raise click.BadParameter(f"{value} is a topic, and only queues keep messages")
    return value
