"""Requests in flight, and the temporary queue on which their replies arrive."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from amqfast._core import log
from amqfast._core.operations import Completion, Operation
from amqfast._core.producer import Producer
from amqfast._core.session import Session
from amqfast._core.sink import Tap
from amqfast._core.subscription import Subscription
from amqfast._wire.message import Message
from amqfast.destinations import Destination, TemporaryQueue
from amqfast.errors import Closed, ConnectionLost, Error, Timeout

if TYPE_CHECKING:
    from amqfast._core.connection import Connection


class Requester(Session):
    """One for a connection, outside its transactions: a request must leave before its reply."""

    def __init__(self, connection: "Connection") -> None:
        super().__init__(connection, "auto", transacted=False)
        self._producer = Producer(self, None)
        self._waiting: dict[str, list[Completion[Message]]] = {}
        self.reply_queue = Operation(self._open())

    async def _open(self) -> Destination:
        queue = await self.connection.temporary(TemporaryQueue)
        tap = Tap(self.engine.hub, self.describe(queue, {}), self._on_reply)
        await Subscription(self, tap, self._fail_all).open()
        return queue

    async def request(
        self, destination: Destination | str, body: object, options: Mapping[str, Any]
    ) -> Message:
        if options.get("reply_to") is not None:
            raise TypeError("request() sets reply_to itself")
        outbox = self._producer.outbox
        frame = outbox.prepare(body, {**options, "destination": destination})
        frame.persistent = bool(options.get("persistent"))
        frame.reply_to = await self.reply_queue
        await self.engine.online()
        await self._producer.room()
        self.check()
        message_id = outbox.number(frame)
        # Some responders copy the correlation id and some the message id, so the two are the same.
        frame.correlation_id = options.get("correlation_id") or message_id
        keys = {message_id, frame.correlation_id}
        reply: Completion[Message] = Completion()
        question = self.engine.ask(frame, "fail")
        self.engine.hub.sent += 1
        for key in keys:
            self._waiting.setdefault(key, []).append(reply)
        try:
            await question
            return await reply
        except Timeout as error:
            if not question.answer.done:
                raise
            raise Timeout(f"no reply came from {frame.destination} in time") from error.__cause__
        finally:
            for key in keys:
                self._waiting[key].remove(reply)
                if not self._waiting[key]:
                    del self._waiting[key]

    def _on_reply(self, message: Message) -> None:
        correlation_id = message.correlation_id
        if correlation_id is None:
            log.warning("dropped the reply %s: it has no correlation id", message.id)
        for reply in self._waiting.get(correlation_id or "", ()):
            if not reply.done:
                reply.succeed(message)
                break

    def _fail_all(self, error: Error | None) -> None:
        for reply in [reply for waiting in self._waiting.values() for reply in waiting]:
            reply.fail(error or Closed("the connection was closed before the reply came"))

    async def wind_down(self) -> None:
        self._fail_all(None)
        await super().wind_down()

    def link_lost(self) -> None:
        # The reply queue died with the link, and any reply on its way with it.
        self._fail_all(ConnectionLost(f"the reply was lost: {self.engine.last_error}"))
