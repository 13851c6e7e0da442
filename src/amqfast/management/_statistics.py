"""Questions to Classic's statistics plugin."""

from typing import TYPE_CHECKING

from amqfast._control.replies import Replies
from amqfast._wire.message import Message
from amqfast.destinations import Destination, TemporaryTopic, as_destination
from amqfast.errors import ConnectionLost, InvalidDestination
from amqfast.management._records import QueueInfo

if TYPE_CHECKING:
    from amqfast._core.connection import Connection

_PREFIX = "ActiveMQ.Statistics.Destination."
# At the end of a name, it asks for an empty last reply.
_END_MARK = "ActiveMQ.Statistics.Destination.List.End.With.Null"


class Statistics:
    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self._engine = connection.engine
        self._replies: Replies | None = None
        self._has_plugin: bool | None = None

    async def queues(self, pattern: Destination) -> list[QueueInfo] | None:
        """The queues that match, or `None` if the broker lacks the plugin."""
        while True:
            try:
                replies = await self._open()
                if self._has_plugin is None:
                    self._has_plugin = await self._probe(replies)
                if not self._has_plugin:
                    return None
                address = type(pattern)(_PREFIX + pattern.name + _END_MARK)
                with replies.exchange(address, None, {}, _is_empty) as exchange:
                    await exchange.sent
                    await exchange.finished
                return [_queue_info(reply) for _, reply in exchange.replies[:-1]]
            except ConnectionLost:
                self._engine.check()

    async def broker_time(self) -> int:
        """The broker's clock in milliseconds, which it stamps on a message to ourselves."""
        while True:
            try:
                replies = await self._open()
                with replies.exchange(replies.queue, None, {}) as exchange:
                    await exchange.sent
                    await exchange.finished
                return exchange.replies[0][1].unpack().broker_in_time
            except ConnectionLost:
                self._engine.check()

    def close(self) -> None:
        if self._replies is not None:
            self._replies.retire()

    async def _open(self) -> Replies:
        await self._engine.online()
        if self._replies is None or not self._replies.usable:
            self._replies, self._has_plugin = Replies(self._connection), None
        replies = self._replies
        await replies.opened
        return replies

    async def _probe(self, replies: Replies) -> bool:
        """The plugin takes a request by its name alone. Without it, one to a queue would stay
        there, but one to a temporary topic that doesn't exist is refused at once."""
        nowhere = TemporaryTopic(f"{_PREFIX}none{_END_MARK}")
        with replies.exchange(nowhere, None, {}, _is_empty) as exchange:
            try:
                await exchange.sent
            except InvalidDestination:
                return False
            return await replies.is_answered(exchange)


def _is_empty(reply: Message) -> bool:
    return not reply.body


def _queue_info(reply: Message) -> QueueInfo:
    counts = reply.body
    return QueueInfo(
        as_destination(counts["destinationName"]).name,
        depth=counts["size"],
        enqueued=counts["enqueueCount"],
        dequeued=counts["dequeueCount"],
        consumers=counts["consumerCount"],
        in_flight=counts["inflightCount"],
    )
