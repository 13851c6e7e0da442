"""The members of the public classes that never wait, and so are the same in both fronts."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeVar

from amqfast._core.connection import Connection
from amqfast._core.mailbox import Mailbox, check_timeout
from amqfast._core.scope import Reading
from amqfast._core.settings import OPERATION_TIMEOUT, LinkInfo, State, Stats
from amqfast.errors import Error

T = TypeVar("T")

# Flags of a function's code, as in `inspect`, which is slow to import.
_COROUTINE = 0x80
_GENERATOR = 0x20 | 0x200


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
    def link_info(self) -> LinkInfo | None:
        """The wire and TLS settings, and the broker's release; `None` while there is no link."""
        engine = self._core.engine
        link = engine.link
        return link.info if link is not None and engine.hub.online else None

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


def taker(reading: Reading[T]) -> Callable[[object], T | None]:
    """What takes the next item without waiting, or says why the program can't."""
    if reading.listener is None:
        return reading.mailbox.take
    return lambda worker: source_for_asking(reading).take(worker)


def check_listener(listener: object) -> None:
    """Refuse one whose code would never run, while its messages counted as handled."""
    if listener is not None and not callable(listener):
        raise TypeError(f"a listener must be callable, and a {type(listener).__name__} is not")
    if _code_flags(listener) & _GENERATOR:
        raise TypeError("a listener can't be a generator function")


def check_blocking_listener(listener: object) -> None:
    check_listener(listener)
    if _code_flags(listener) & _COROUTINE:
        raise TypeError("a coroutine function can listen only on an amqfast.aio connection")


def _code_flags(function: object) -> int:
    while isinstance(function, partial):
        function = function.func
    if callable(function) and not hasattr(function, "__code__"):
        function = function.__call__
    return getattr(getattr(function, "__code__", None), "co_flags", 0)


def operation_timeout(timeout: float | None) -> float:
    check_timeout(timeout)
    return OPERATION_TIMEOUT if timeout is None else timeout


def check_limit(limit: int) -> None:
    if not (isinstance(limit, int) and 1 <= limit <= sys.maxsize):
        raise ValueError(f"limit must be a whole number, 1 or more, not {limit!r}")
