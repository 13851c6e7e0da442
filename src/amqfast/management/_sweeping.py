"""Taking messages out of a Classic queue, and looking at what it shows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from amqfast._core.operations import Completion, Operation
from amqfast._core.session import Session
from amqfast._core.sink import Tap
from amqfast._core.subscription import Subscription
from amqfast._wire.message import Message
from amqfast._wire.structures import ConnectionControl, ConsumerInfo, MessagePull
from amqfast.destinations import Destination
from amqfast.errors import Closed, ConnectionLost, Error, OutcomeUnknown
from amqfast.management.memory import size_of

if TYPE_CHECKING:
    from amqfast._core.connection import Connection

_MOST_PULLS = 100
_AT_ONCE = -1


class Sweeper(Session):
    """A session for one call. Selectors keep the broker from sending it any other message."""

    def __init__(self, connection: "Connection", queue: Destination) -> None:
        super().__init__(connection, "auto", transacted=False)
        self._queue = queue
        self._link = self.engine.link

    async def take(self, selector: str) -> int:
        """Consume what matches and can be had now, and say how many messages that was."""
        info = self.describe(self._queue, {"selector": selector, "prefetch": 0})
        info.exclusive = info.dispatch_async = False  # whatever the URL says
        tap = _Visit(self, info, lambda message: None)
        await tap.subscription.open()
        # A pull is answered before the next command is read, so a quiet round proves the end.
        pull = MessagePull(consumer_id=info.consumer_id, destination=self._queue, timeout=_AT_ONCE)
        try:
            before = -1
            while tap.arrived > before:
                before = tap.arrived
                for _ in range(min(before + 1, _MOST_PULLS)):
                    self.engine.hub.emit(pull)
                await self._round_trip()
                self.engine.hub.write_acks()
            await tap.subscription.close()
            await self._round_trip()
        except ConnectionLost as error:
            raise OutcomeUnknown(
                f"up to {tap.arrived} messages were removed from {self._queue}: {error}"
            ) from None
        return tap.arrived

    async def look(self, selector: str | None = None) -> dict[str, int]:
        """The ids that a browse shows, each with the memory that its message takes."""
        sizes: dict[str, int] = {}

        def note(message: Message) -> None:
            sizes[message.id] = size_of(message)

        info = self.describe(self._queue, {"selector": selector}, browser=True)
        info.exclusive = False
        tap = _Visit(self, info, note)
        await tap.subscription.open()
        await tap.over
        await tap.subscription.close()
        return sizes

    async def _round_trip(self) -> None:
        self.check()
        if self.engine.link is not self._link:
            raise ConnectionLost(f"the link was lost: {self.engine.last_error}")
        ping = ConnectionControl(fault_tolerant=self.engine.settings.reconnect)
        await self.engine.ask(ping, "fail")


class _Visit(Tap):
    """A consumer that doesn't come back after its link."""

    def __init__(
        self, session: Session, info: ConsumerInfo, handler: Callable[[Message], object]
    ) -> None:
        session.check()
        super().__init__(session.engine.hub, info, handler)
        self.over: Completion[None] = Completion()
        self.subscription = Subscription(session, self, self._end)

    def exhausted(self) -> None:
        self.over.succeed(None)

    def link_lost(self) -> None:
        super().link_lost()
        Operation(self.subscription.close())
        self._end(ConnectionLost(f"the link was lost: {self.subscription.engine.last_error}"))

    def _end(self, error: Error | None) -> None:
        self.over.fail(error or Closed("the connection is closed"))
