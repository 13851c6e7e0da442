"""Sessions, and the producers and consumers in them. `amqfast.Session` describes each call."""

from collections.abc import Callable, Iterable
from typing import Unpack

from amqfast._core import consumer, producer, session
from amqfast._core.front import check_listener, operation_timeout
from amqfast._wire.message import Message
from amqfast.aio._driver import Driver
from amqfast.aio.base import Closable, Opening, Reader, opening
from amqfast.destinations import Destination, TemporaryQueue, TemporaryTopic
from amqfast.options import ConsumerOptions, MessageOptions, SendOptions


class Producer(Closable):
    """Sends messages. Made by `Session.producer`."""

    def __init__(self, driver: Driver, core: producer.Producer) -> None:
        super().__init__(driver, core)
        self._core = core
        self._try_send = core.outbox.send
        self.destination: Destination | None = core.destination

    async def send(self, body: object = None, **options: Unpack[SendOptions]) -> str:
        """Send a message and return its id. If this is cancelled, it may have been sent."""
        sent = self._try_send(body, options)
        if isinstance(sent, str):
            return sent
        return await self._driver.run(self._core.send(sent), self._core.timeout(options))

    async def send_many(
        self, bodies: Iterable[object], **options: Unpack[SendOptions]
    ) -> list[str]:
        """Send a batch, all or nothing, and return the ids once the broker has confirmed it."""
        frames = self._core.prepare_batch(bodies, options)
        return await self._driver.run(self._core.send_many(frames), self._core.timeout(options))

    async def flush(self, timeout: float | None = None) -> None:
        """Wait until the broker has accepted every buffered send: 60 s at most, by default."""
        seconds = operation_timeout(timeout)
        await self._driver.run(self._core.flush(), seconds)


class Consumer(Reader[Message]):
    """Receives messages. Made by `Session.consumer`."""

    _acknowledges = True

    def __init__(
        self,
        driver: Driver,
        core: consumer.Consumer,
        listener: Callable[[Message], object] | None = None,
    ) -> None:
        self.destination: Destination = core.destination
        super().__init__(driver, core, listener)


class Browser(Consumer):
    """Iterates over a queue without consuming, and closes itself at the end."""

    _acknowledges = False

    def __del__(self) -> None:
        if not self.closed:
            self._driver.defer(self._scope.close())


class Session(Closable):
    """A unit of acknowledgement. Its listeners run one at a time, in one task."""

    def __init__(self, driver: Driver, core: session.Session) -> None:
        super().__init__(driver, core)
        self._core = core

    def producer(self, destination: Destination | str | None = None) -> Opening[Producer]:
        """A producer. Without a destination, each send names one."""
        return opening(self._driver, Producer, lambda: self._core.producer(destination))

    def consumer(
        self,
        destination: Destination | str,
        *,
        listener: Callable[[Message], object] | None = None,
        **options: Unpack[ConsumerOptions],
    ) -> Opening[Consumer]:
        """A consumer. `listener` is a coroutine function, or a plain one that doesn't block."""
        check_listener(listener)
        return opening(
            self._driver,
            lambda driver, core: Consumer(driver, core, listener),
            lambda: self._core.consumer(destination, options),
        )

    def browse(self, queue: Destination | str, *, selector: str | None = None) -> Opening[Browser]:
        """The messages in a queue, for `async for`."""
        return opening(self._driver, Browser, lambda: self._core.browser(queue, selector))

    async def request(
        self,
        destination: Destination | str,
        body: object = None,
        *,
        timeout: float | None = None,
        **options: Unpack[MessageOptions],
    ) -> Message:
        """Send a request and return its reply, or raise `Timeout`."""
        seconds = operation_timeout(timeout)
        return await self._driver.run(self._core.request(destination, body, options), seconds)

    async def reply(
        self, request: Message, body: object = None, **options: Unpack[MessageOptions]
    ) -> None:
        """Answer a request."""
        await self._driver.run(self._core.reply(request, body, options))

    async def temporary_queue(self) -> TemporaryQueue:
        """A queue that only this connection can consume, and that ends with it."""
        return await self._driver.run(self._core.temporary(TemporaryQueue))

    async def temporary_topic(self) -> TemporaryTopic:
        """A topic that only this connection can consume, and that ends with it."""
        return await self._driver.run(self._core.temporary(TemporaryTopic))

    async def unsubscribe(self, name: str) -> None:
        """Delete a durable subscription and its backlog."""
        await self._driver.run(self._core.unsubscribe(name))

    async def commit(self) -> None:
        """Commit what was sent and received. If this is cancelled, the commit goes on."""
        await self._driver.run(self._core.commit())

    async def rollback(self) -> None:
        """Drop what was sent, and get what was received again."""
        await self._driver.run(self._core.rollback())

    async def recover(self) -> None:
        """Get every unacknowledged message again."""
        await self._driver.run(self._core.recover())
