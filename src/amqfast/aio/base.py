"""What the public classes have in common: opening, closing, and reading."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator
from typing import Any, Generic, Self, TypeVar

from amqfast._core.front import check_limit, source_for_asking, taker
from amqfast._core.mailbox import Mailbox, check_timeout
from amqfast._core.operations import Steps
from amqfast._core.scope import Reading, Scope
from amqfast.aio._driver import Driver
from amqfast.errors import Closed

T = TypeVar("T")
C_co = TypeVar("C_co", bound="Closable", covariant=True)


class Closable:
    """An asynchronous context manager that closes itself."""

    def __init__(self, driver: Driver, scope: Scope) -> None:
        self._driver = driver
        self._scope = scope

    @property
    def closed(self) -> bool:
        """Whether it has been closed, by itself or with its connection."""
        return self._scope.ended

    async def close(self) -> None:
        """Close it and everything in it, in bounded time. Closing twice is harmless."""
        await self._driver.close(self._scope, sys.exception())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await self._driver.close(self._scope, error)


class Reader(Closable, Generic[T]):
    """A source of messages or events. `async for` goes on until it is closed."""

    _acknowledges = False

    def __init__(
        self, driver: Driver, reading: Reading[T], listener: Callable[[T], object] | None = None
    ) -> None:
        super().__init__(driver, reading)
        self._reading = reading
        if listener is not None:
            driver.listen(reading.listen(listener))
        self._take = taker(reading)

    # These note the task when they are called, since `wait_for` and the like run them in another.

    def receive(self, timeout: float | None = None) -> Coroutine[Any, Any, T | None]:
        """The next one, or `None` when the time is up. Cancelling loses nothing."""
        return self._receive(timeout, self._driver.current_task())

    def receive_batch(
        self, limit: int, timeout: float | None = None
    ) -> Coroutine[Any, Any, list[T]]:
        """Wait for one, and return it with those that have arrived behind it, up to `limit`."""
        return self._receive_batch(limit, timeout, self._driver.current_task())

    def __aiter__(self) -> AsyncIterator[T]:
        return _Iteration(self, self._driver, source_for_asking(self._reading))

    def __anext__(self) -> Awaitable[T]:
        return anext(aiter(self))

    async def _receive(self, timeout: float | None, task: object) -> T | None:
        check_timeout(timeout)
        if (item := self._take(task)) is not None:
            return item
        return await self._driver.receive(self._reading.mailbox, timeout, task)

    async def _receive_batch(self, limit: int, timeout: float | None, task: object) -> list[T]:
        check_limit(limit)
        first = await self._receive(timeout, task)
        return [] if first is None else self._reading.mailbox.take_more(first, limit, task)


class _Iteration(Generic[T]):
    """One `async for`. It looks its task up once, and keeps a browser from closing itself."""

    __slots__ = ("_driver", "_mailbox", "_reader", "_task")

    def __init__(self, reader: Reader[T], driver: Driver, mailbox: Mailbox[T]) -> None:
        self._reader = reader
        self._driver = driver
        self._mailbox = mailbox
        self._task = driver.current_task()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        item = self._mailbox.take(self._task)
        while item is None:
            try:
                item = await self._driver.receive(self._mailbox, None, self._task)
            except Closed:
                raise StopAsyncIteration from None
        return item


class Opening(Coroutine[Any, Any, C_co]):
    """Something on its way to being open: `await` it, or enter it with `async with`.

    `async for` opens, reads and closes a browser or a stream of advisories.
    """

    def __init__(self, opening: Coroutine[Any, Any, C_co]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, C_co]:
        return self._opening.__await__()

    def send(self, value: Any) -> Any:
        return self._opening.send(value)

    def throw(self, *error: Any) -> Any:
        return self._opening.throw(*error)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> C_co:
        self._opened = await self._opening
        return self._opened

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await self._opened.__aexit__(kind, error, traceback)

    async def __aiter__(self: "Opening[Reader[T]]") -> AsyncIterator[T]:
        async with self as reader:
            if reader._acknowledges:  # here the way in which a loop's body ended can't be seen
                raise TypeError("open a consumer with `async with` or `await` before a loop")
            async for item in reader:
                yield item


def opening(
    driver: Driver, wrap: Callable[[Driver, T], C_co], start: Callable[[], Steps[T]]
) -> Opening[C_co]:
    """Run the operation that `start` makes, and `wrap` its result in a public class."""

    async def open_it() -> C_co:
        return wrap(driver, await driver.run(start()))

    return Opening(open_it())
