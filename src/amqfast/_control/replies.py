"""A private queue for the answers to management requests."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from amqfast._core.connection import ADD, REMOVE, Connection, destination_info
from amqfast._core.operations import Completion, Operation
from amqfast._core.producer import Producer
from amqfast._core.requests import Question
from amqfast._core.session import Session
from amqfast._core.sink import Tap
from amqfast._core.subscription import Subscription
from amqfast._wire.message import Message
from amqfast._wire.structures import MessageFrame
from amqfast.destinations import Destination, TemporaryQueue
from amqfast.errors import Closed, ConnectionLost, Error, Timeout

# A broker has queued its reply by the time that it confirms the request.
_SHORT_REPLY_TIMEOUT = 3.0


class Exchange:
    """One request. `replies` pairs each answer with the selector that it matched."""

    def __init__(self, sent: Question, is_last: Callable[[Message], bool]) -> None:
        self.sent = sent
        self.is_last = is_last
        self.replies: list[tuple[str | None, Message]] = []
        self.finished: Completion[None] = Completion()


class Replies(Session):
    """It lasts as long as one link, like the answers that are on their way to it."""

    def __init__(self, connection: Connection, selectors: Sequence[str | None] = (None,)) -> None:
        super().__init__(connection, "auto", transacted=False)
        # A negative number marks a temporary queue that watchers aren't told about.
        name = f"{self.engine.id}:-{next(self.engine.numbers)}"
        spares = self.engine.spare_reply_queues
        self.queue = spares.pop() if spares else TemporaryQueue(name)
        self.managed_at: Destination | None = None  # Artemis's address, once it has answered
        self.usable = True
        self._producer = Producer(self, None)
        self._exchanges: dict[str | None, Exchange] = {}
        self._link = self.engine.link
        self.opened = Operation(self._open(selectors))

    async def _open(self, selectors: Sequence[str | None]) -> None:
        try:
            await self._change_queue(ADD)
            for selector in selectors:
                await self._subscribe(selector)
        except Error as error:
            self.retire(error)
            raise

    def _change_queue(self, operation: int) -> Question:
        return self.engine.ask(destination_info(self.engine, self.queue, operation), "fail")

    async def _subscribe(self, selector: str | None) -> None:
        def on_reply(message: Message) -> None:
            if exchange := self._exchanges.get(message.correlation_id):
                exchange.replies.append((selector, message))
                if exchange.is_last(message):
                    exchange.finished.succeed(None)

        tap = Tap(self.engine.hub, self.describe(self.queue, {"selector": selector}), on_reply)
        self._check_usable()
        await Subscription(self, tap, self.retire).open()

    @contextmanager
    def exchange(
        self,
        destination: Destination,
        body: object,
        properties: Mapping[str, object],
        is_last: Callable[[Message], bool] = lambda reply: True,
    ) -> Iterator[Exchange]:
        """Send a request, and collect its replies for the length of the block."""
        self._check_usable()
        frame = _request(self._producer, destination, body, properties)
        frame.reply_to = self.queue
        frame.correlation_id = key = self._producer.outbox.number(frame)
        exchange = self._exchanges[key] = Exchange(self.engine.ask(frame, "fail"), is_last)
        try:
            yield exchange
        finally:
            del self._exchanges[key]

    async def is_answered(self, exchange: Exchange) -> bool:
        """Whether anyone answers a request that has been confirmed, and whose reply is short."""
        try:
            await self.engine.within(_SHORT_REPLY_TIMEOUT, exchange.finished)
        except Timeout:
            await self.connection.ping()  # the broker may only be slow
        if exchange.finished.done:
            exchange.finished.result()
        return exchange.finished.done

    def _check_usable(self) -> None:
        self.engine.check()
        if not self.usable:
            raise ConnectionLost(f"the link was lost: {self.engine.last_error}")

    def retire(self, error: Error | None = None) -> None:
        self.usable = False
        for exchange in list(self._exchanges.values()):
            exchange.finished.fail(error or Closed("closed before the broker's reply came"))
        if not self.ended:
            self.begin_closing()

    def link_lost(self) -> None:
        self.retire(ConnectionLost(f"the broker's reply was lost: {self.engine.last_error}"))

    async def wind_down(self) -> None:
        self.retire()
        try:
            await super().wind_down()
        finally:
            if self.engine.link is self._link and self.engine.hub.online:
                self._give_up_queue()

    def _give_up_queue(self) -> None:
        """Artemis 2.40 keeps a temporary queue's address until it restarts, unless the queue goes
        with its connection. Only management can delete that address."""
        if not self.engine.hub.artemis:
            self._change_queue(REMOVE)
        elif self.managed_at is None or self.connection.ended:
            self.engine.spare_reply_queues.append(self.queue)
        else:
            self._change_queue(REMOVE)
            session = Session(self.connection, "auto", transacted=False)
            producer = Producer(session, None)
            order = {"_AMQ_ResourceName": "broker", "_AMQ_OperationName": "deleteAddress"}
            frame = _request(producer, self.managed_at, json.dumps([self.queue.name]), order)
            producer.outbox.number(frame)
            self.engine.ask(frame, "done")
            session.begin_closing()


def _request(
    producer: Producer, destination: Destination, body: object, properties: Mapping[str, object]
) -> MessageFrame:
    options = {"destination": destination, "properties": properties, "persistent": False}
    return producer.outbox.prepare(body, options)
