"""Who listens to a destination."""

from collections.abc import Callable
from contextlib import suppress

from amqfast._core.connection import Connection
from amqfast._core.guard import Guard
from amqfast._core.mailbox import Mailbox, check_timeout
from amqfast._core.operations import fired
from amqfast.advisory import events
from amqfast.advisory._event import Event
from amqfast.advisory._interest import Interest
from amqfast.advisory._watch import Watch
from amqfast.destinations import Destination, Queue, Topic, as_destination
from amqfast.errors import Timeout


class _Listeners(Mailbox[Event]):
    """Keeps no events, only the ids of the consumers that count."""

    def __init__(self, guard: Guard, counts: Callable[[Destination], bool]) -> None:
        super().__init__(guard)
        self.ids: set[str] = set()
        self._counts = counts

    def put(self, item: Event) -> int:
        match item:
            case events.ConsumerStarted(browser=False) if self._counts(item.destination):
                self.ids.add(item.consumer_id)
                self.fire()
            case events.ConsumerStopped():
                self.ids.discard(item.consumer_id)
            case events.Gap():
                self.ids.clear()
        return 0


class Audience(Watch):
    noun = "presence"

    def __init__(self, connection: Connection, destination: Destination) -> None:
        self.destination = destination
        # By default, Classic copies VirtualTopic.X to the queues Consumer.*.VirtualTopic.X.
        copies = [
            Queue(f"Consumer.*.{member.name}")
            for member in destination.members
            if type(member) is Topic
            and member.name.startswith("VirtualTopic.")
            and connection.engine.kind == "classic"
        ]
        watched = type(destination)(",".join([destination.name, *map(str, copies)]))
        kinds = (events.ConsumerStarted, events.ConsumerStopped)
        self._listeners = _Listeners(connection.engine.guard, self._counts)
        super().__init__(connection, Interest(kinds, watched), self._listeners)

    def _counts(self, consumed: Destination) -> bool:
        """A consumer of every queue is no sign that a virtual topic has one."""
        kinds = {type(member) for member in self.destination.members}
        return any(
            type(member) in kinds or member.name.startswith("Consumer.")
            for member in consumed.members
        )

    @property
    def count(self) -> int:
        self.check()
        return len(self._listeners.ids)

    async def wait(self, timeout: float | None) -> bool:
        async def until_heard() -> None:
            while not self.count:
                await fired(self._listeners)

        check_timeout(timeout)
        if timeout is None:
            await until_heard()
        elif not self.count and timeout > 0:
            with suppress(Timeout):
                await self.engine.within(timeout, until_heard())
        return self.count > 0


class PresenceFacts:
    """The members of `Presence` that never wait, and so are the same in both fronts."""

    _core: Audience

    @property
    def destination(self) -> Destination:
        """The destination that is watched."""
        return self._core.destination

    @property
    def count(self) -> int:
        """How many consumers are known to listen. That is none while there is no link."""
        return self._core.count

    @property
    def active(self) -> bool:
        """Whether anyone is known to listen."""
        return self._core.count > 0

    @property
    def synced(self) -> bool:
        """False from a break in the events until the broker has replayed its consumers."""
        return self._core.ledger.synced


async def open_presence(connection: Connection, destination: Destination | str) -> Audience:
    return await Audience(connection, as_destination(destination)).open()
