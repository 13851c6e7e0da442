"""Events for as long as the program wants them: one feed after another, with gaps between."""

from collections.abc import Iterable
from typing import Self

from amqfast._core import log
from amqfast._core.connection import Connection
from amqfast._core.mailbox import Mailbox
from amqfast._core.operations import Completion, Operation
from amqfast._core.scope import Reading
from amqfast._core.timers import Timer
from amqfast.advisory._backlog import Backlog
from amqfast.advisory._classic import ClassicFeed
from amqfast.advisory._event import Event
from amqfast.advisory._feed import Feed
from amqfast.advisory._interest import Interest, Kind
from amqfast.advisory._ledger import Ledger
from amqfast.destinations import Destination
from amqfast.errors import AdvisoriesUnavailable, Closed, Error, PermissionDenied

BACKLOG_LIMIT = 64 << 20
_RETRY_DELAY = 1.0
_ROOM_INTERVAL = 0.1


def _feed_class(broker_kind: str) -> type[Feed]:
    if broker_kind == "classic":
        return ClassicFeed
    from amqfast.advisory._artemis import ArtemisFeed  # it loads json and re

    return ArtemisFeed


class Watch(Reading[Event]):
    """Keeps `ledger` true, which passes the events of `interest` on to `outlet`."""

    def __init__(self, connection: Connection, interest: Interest, outlet: Mailbox[Event]) -> None:
        super().__init__(connection.engine, connection, outlet)
        self.connection = connection
        self.interest = interest
        self.ledger = self.new_ledger()
        self.flowing: Completion[None] = Completion()
        self.first_synced: Completion[None] = Completion()
        self._feed: Feed | None = None
        self._following: Operation[None] | None = None
        self._restart = Timer()

    async def open(self) -> Self:
        self.engine.resources[self] = None
        self._follow()
        try:
            await self.ready()
        except Error:
            self.begin_closing(clean=False)
            raise
        return self

    def check(self) -> None:
        super().check()
        if self.mailbox.stopped:
            raise self.mailbox.error or Closed(f"the {self.noun} is closed")

    # For subclasses

    def new_ledger(self) -> Ledger:
        interest = self.interest
        concerns = None if interest.destination is None else interest.concerns
        return Ledger(self.mailbox, interest.kinds, concerns)

    async def ready(self) -> None:
        await self.first_synced

    async def room(self) -> None:
        """Wait until the outlet can take a replay."""

    def break_off(self, reason: str, pause: float = 0) -> None:
        """Events may be missing from here on: say so, and start afresh."""
        if self._feed is not None:
            self._drop_feed()
            self._restart = self.engine.timers.after(pause, self._follow)
            self.ledger.mark_gap(reason)

    # As a resource of the engine, and a scope

    def restore(self) -> None:
        pass

    def link_lost(self) -> None:
        self.break_off(str(self.engine.last_error))

    def end(self, error: Error | None) -> None:
        self._drop_feed()
        self.engine.resources.pop(self, None)
        self.ledger.forget()
        self.fail(error)
        for completion in (self.flowing, self.first_synced):
            completion.fail(error or Closed(f"the {self.noun} is closed"))

    def stop(self, *, clean: bool) -> None:
        super().stop(clean=clean)
        self.end(None)

    def _follow(self) -> None:
        self._following = Operation(self._replay())

    async def _replay(self) -> None:
        await self.room()
        await self.engine.online()
        kind = _feed_class(self.engine.kind)
        feed = self._feed = kind(
            self.connection, self.interest, self.ledger, self.break_off, self._failed, self.flowing
        )
        try:
            await feed.replay()
        except Exception as error:
            if self._feed is feed:
                self._failed(error)
            return
        if self._feed is feed:
            self.ledger.mark_synced()
            self.flowing.succeed(None)
            self.first_synced.succeed(None)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, Error):  # a new replay would only meet it again
            cause, error = (
                error,
                AdvisoriesUnavailable(f"can't read the broker's events: {error!r}"),
            )
            error.__cause__ = cause
        if not self.flowing.done:
            self.end(error)
        elif isinstance(error, AdvisoriesUnavailable | PermissionDenied):
            log.error("the %s has ended: %s", self.noun, error)
            self.end(error)
        else:
            log.warning("can't restore the %s yet: %s", self.noun, error)
            self.break_off(str(error), _RETRY_DELAY)

    def _drop_feed(self) -> None:
        feed, self._feed = self._feed, None
        self._restart.cancel()
        if self._following is not None:
            self._following.interrupt(Closed("the feed has ended"))
        if feed is not None:
            feed.close()


class Stream(Watch):
    """Events for the program to read."""

    noun = "advisory stream"

    def __init__(self, connection: Connection, interest: Interest) -> None:
        self._backlog = Backlog(connection.engine.guard, BACKLOG_LIMIT, self._overflowed)
        self._overflowing = False
        super().__init__(connection, interest, self._backlog)

    async def ready(self) -> None:
        await self.flowing

    async def room(self) -> None:
        while not self._backlog.begin_replay():
            await self.engine.sleep(_ROOM_INTERVAL)
        self._overflowing = False

    def _overflowed(self) -> None:
        # The ledger is in the middle of an event, so it can't be cleared yet.
        if self._feed is not None and not self._overflowing:
            self._overflowing = True
            reason = f"the program left {BACKLOG_LIMIT >> 20} MiB of events unread"
            self._restart = self.engine.timers.after(0, lambda: self.break_off(reason))


async def open_stream(
    connection: Connection, kinds: Iterable[Kind], destination: Destination | str | None = None
) -> Stream:
    return await Stream(connection, Interest(kinds, destination)).open()
