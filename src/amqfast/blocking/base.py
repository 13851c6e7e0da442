"""What the public classes have in common: closing, and reading."""

import sys
from collections.abc import Callable, Iterator
from threading import current_thread
from typing import Generic, Self, TypeVar

from amqfast._core.front import check_limit, source_for_asking, taker
from amqfast._core.mailbox import check_timeout
from amqfast._core.scope import Reading, Scope
from amqfast.blocking._driver import Driver
from amqfast.errors import Closed

T = TypeVar("T")


class Closable:
    """A context manager that closes itself."""

    def __init__(self, driver: Driver, scope: Scope) -> None:
        self._driver = driver
        self._scope = scope

    @property
    def closed(self) -> bool:
        """Whether it has been closed, by itself or with its connection."""
        return self._scope.ended

    def close(self) -> None:
        """Close it and everything in it, in bounded time. Closing twice is harmless.

        Running listeners finish first, and buffered sends are flushed; an error says if they could
        not be. The last message counts as handled unless an exception is in flight.
        """
        self._driver.close(self._scope, sys.exception())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._driver.close(self._scope, error)


class Reader(Closable, Generic[T]):
    """A source of messages or events. Iterating it goes on until it is closed."""

    def __init__(
        self, driver: Driver, reading: Reading[T], listener: Callable[[T], object] | None = None
    ) -> None:
        super().__init__(driver, reading)
        self._reading = reading
        if listener is not None:
            driver.listen(reading.listen(listener))
        self._take = taker(reading)

    def receive(self, timeout: float | None = None) -> T | None:
        """The next one, or `None` when the time is up. Raises `Closed` once closed."""
        check_timeout(timeout)
        item = self._take(current_thread())
        return self._driver.receive(self._reading.mailbox, timeout) if item is None else item

    def receive_batch(self, limit: int, timeout: float | None = None) -> list[T]:
        """Wait for one, and return it with those that have arrived behind it, up to `limit`."""
        check_limit(limit)
        first = self.receive(timeout)
        if first is None:
            return []
        return self._reading.mailbox.take_more(first, limit, current_thread())

    def __iter__(self) -> Iterator[T]:
        return source_for_asking(self._reading).iterate(self._next_or_none, current_thread)

    def __next__(self) -> T:
        return next(iter(self))

    def _next_or_none(self) -> T | None:
        try:
            return self._driver.receive(self._reading.mailbox, None)
        except Closed:
            return None
