"""The members of the public classes that never wait, and so are the same in both fronts."""

from typing import Literal, TypeVar

from amqfast._core.connection import Connection
from amqfast._core.mailbox import Mailbox
from amqfast._core.scope import Reading
from amqfast._core.settings import State, Stats
from amqfast.errors import Error

T = TypeVar("T")

_CO_COROUTINE = 0x80  # as in `inspect`, which is slow to import


class ConnectionFacts:
    _core: Connection

    @property
    def state(self) -> State:
        """Where the connection stands. It compares equal to its name in lower case."""
        return self._core.engine.state

    @property
    def last_error(self) -> Error | None:
        """Why the link was last lost, or the last attempt to restore it failed."""
        return self._core.engine.last_error

    @property
    def stats(self) -> Stats:
        """Counters since the connection was made."""
        return self._core.stats

    @property
    def id(self) -> str:
        """The connection's id at the broker. It is the same after a reconnect."""
        return self._core.engine.settings.connection_id

    @property
    def client_id(self) -> str:
        """The client id that was given, or else the connection's id."""
        return self._core.engine.settings.client_id

    @property
    def url(self) -> str | None:
        """The broker's address, without options or credentials; `None` while there is no link."""
        engine = self._core.engine
        link = engine.link
        return link.endpoint.url if link is not None and engine.hub.online else None

    @property
    def broker_kind(self) -> Literal["classic", "artemis"]:
        """Which ActiveMQ is at the other end."""
        return self._core.engine.kind

    @property
    def broker_name(self) -> str | None:
        """The name that the broker gives itself."""
        return self._core.engine.broker.broker_name

    def __repr__(self) -> str:
        return f"<Connection {self.client_id!r} to {self.url}, {self.state}>"


def source_for_asking(reading: Reading[T]) -> Mailbox[T]:
    if reading.listener is not None:
        raise Error(f"this {reading.noun} has a listener, which gets everything")
    return reading.mailbox


def check_listener(listener: object) -> None:
    if listener is not None and not callable(listener):
        raise TypeError(f"a listener must be callable, and a {type(listener).__name__} is not")


def check_blocking_listener(listener: object) -> None:
    check_listener(listener)
    # Its coroutine would never run, and the message would count as handled.
    if getattr(getattr(listener, "__code__", None), "co_flags", 0) & _CO_COROUTINE:
        raise TypeError("a coroutine function can listen only on an amqfast.aio connection")


def check_limit(limit: int) -> None:
    if limit < 1:
        raise ValueError(f"limit must be 1 or more, not {limit!r}")
