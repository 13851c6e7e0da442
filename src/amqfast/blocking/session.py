"""Sessions, and the producers and consumers in them."""

from collections.abc import Callable, Iterable
from typing import Unpack

from amqfast._core import consumer, producer, session
from amqfast._core.front import check_blocking_listener, operation_timeout
from amqfast._wire.message import Message
from amqfast.blocking._driver import Driver
from amqfast.blocking.base import Closable, Reader
from amqfast.destinations import Destination, TemporaryQueue, TemporaryTopic
from amqfast.options import ConsumerOptions, MessageOptions, SendOptions


class Producer(Closable):
    """Sends messages. Made by `Session.producer`."""

    def __init__(self, driver: Driver, core: producer.Producer) -> None:
        super().__init__(driver, core)
        self._core = core
        self._try_send = core.outbox.send
        self.destination: Destination | None = core.destination

    def send(self, body: object = None, **options: Unpack[SendOptions]) -> str:
        """Send a `str`, `bytes`, `dict`, `list`, `None` or received `Message`, and return its id.

        A persistent send returns once the broker has stored the message. Any other is buffered,
        and waits only while the buffer is full; if the broker refuses it, a later call raises.
        """
        sent = self._try_send(body, options)
        if isinstance(sent, str):
            return sent
        return self._driver.run(self._core.send(sent), self._core.timeout(options))

    def send_many(self, bodies: Iterable[object], **options: Unpack[SendOptions]) -> list[str]:
        """Send a batch, all or nothing, and return the ids once the broker has confirmed it."""
        frames = self._core.prepare_batch(bodies, options)
        return self._driver.run(self._core.send_many(frames), self._core.timeout(options))

    def flush(self, timeout: float | None = None) -> None:
        """Wait until the broker has accepted every buffered send: 60 s at most, by default."""
        seconds = operation_timeout(timeout)
        self._driver.run(self._core.flush(), seconds)


class Consumer(Reader[Message]):
    """Receives messages. Made by `Session.consumer`."""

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

    def __del__(self) -> None:
        if not self.closed:
            self._driver.defer(self._scope.close())


class Session(Closable):
    """A unit of acknowledgement. Its listeners run one at a time, on one thread."""

    def __init__(self, driver: Driver, core: session.Session) -> None:
        super().__init__(driver, core)
        self._core = core

    def producer(self, destination: Destination | str | None = None) -> Producer:
        """A producer. Without a destination, each send names one."""
        return Producer(self._driver, self._driver.run(self._core.producer(destination)))

    def consumer(
        self,
        destination: Destination | str,
        *,
        listener: Callable[[Message], object] | None = None,
        **options: Unpack[ConsumerOptions],
    ) -> Consumer:
        """A consumer, which delivers at once: to `listener`, or to whoever asks."""
        check_blocking_listener(listener)
        core = self._driver.run(self._core.consumer(destination, options))
        return Consumer(self._driver, core, listener)

    def browse(self, queue: Destination | str, *, selector: str | None = None) -> Browser:
        """The messages in a queue. Classic may stop early: at 400, if a policy covers the queue."""
        return Browser(self._driver, self._driver.run(self._core.browser(queue, selector)))

    def request(
        self,
        destination: Destination | str,
        body: object = None,
        *,
        timeout: float | None = None,
        **options: Unpack[MessageOptions],
    ) -> Message:
        """Send a request and return its reply, or raise `Timeout` (after 60 s by default).

        Many may be in flight. A request is outside any transaction, and not persistent by default.
        """
        seconds = operation_timeout(timeout)
        return self._driver.run(self._core.request(destination, body, options), seconds)

    def reply(
        self, request: Message, body: object = None, **options: Unpack[MessageOptions]
    ) -> None:
        """Answer a request. If whoever asked has gone, the reply is dropped."""
        self._driver.run(self._core.reply(request, body, options))

    def temporary_queue(self) -> TemporaryQueue:
        """A queue that only this connection can consume, and that ends with it."""
        return self._driver.run(self._core.temporary(TemporaryQueue))

    def temporary_topic(self) -> TemporaryTopic:
        """A topic that only this connection can consume, and that ends with it."""
        return self._driver.run(self._core.temporary(TemporaryTopic))

    def unsubscribe(self, name: str) -> None:
        """Delete a durable subscription and its backlog. Close its consumer first."""
        self._driver.run(self._core.unsubscribe(name))

    def commit(self) -> None:
        """Commit sends and receipts, or raise `TransactionRolledBack` or `OutcomeUnknown`."""
        self._driver.run(self._core.commit())

    def rollback(self) -> None:
        """Drop what was sent. What was received comes again, under the redelivery policy."""
        self._driver.run(self._core.rollback())

    def recover(self) -> None:
        """Get every unacknowledged message again, under the redelivery policy."""
        self._driver.run(self._core.recover())
