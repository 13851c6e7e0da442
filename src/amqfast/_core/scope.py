"""Whatever the program opens and closes, as a tree under the connection."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

from amqfast._core import log
from amqfast._core.engine import Engine
from amqfast._core.lane import Lane, Listener, excuse_caller
from amqfast._core.mailbox import Mailbox
from amqfast._core.operations import Operation, fired
from amqfast._wire.structures import Id, RemoveInfo
from amqfast.errors import Closed, Error, Timeout

T = TypeVar("T")

# Commands keep their order, so a farewell needs no answer: we wait for one only so that other
# connections see the result.
_FAREWELL_TIMEOUT = 3.0


class Scope:
    """Closing stops all reading below, lets running listeners finish, and then winds down."""

    noun = "session"

    def __init__(self, engine: Engine, parent: "Scope | None") -> None:
        if parent is not None:
            parent.check()
            parent.children[self] = None
        self.engine = engine
        self.parent = parent
        self.children: dict[Scope, None] = {}
        self.closed = False
        self._quieting: Operation[None] | None = None
        self._closing: Operation[None] | None = None

    @property
    def ended(self) -> bool:
        return self.closed or self.engine.ended.done

    def check(self) -> None:
        self.engine.check()
        if self.closed:
            raise Closed(f"the {self.noun} is closed")

    def family(self) -> Iterator["Scope"]:
        yield self
        for child in list(self.children):
            yield from child.family()

    async def close(self, cause: BaseException | None = None) -> None:
        """What a front runs. `cause` is the exception in flight."""
        first = self._closing is None
        closing = self.begin_closing(clean=cause is None)
        if not excuse_caller():
            return
        assert self._quieting is not None
        try:
            if cause is None or isinstance(cause, Exception):
                await self._quieting
                await self.engine.within(self.engine.settings.close_timeout, closing)
            else:
                await self.hurry(closing)
        except Error as error:
            problem = error if closing.done else self.overdue(closing)
            # Every problem has been logged, so an exception in flight may go on undisturbed.
            if problem is not None and first and cause is None:
                raise problem from None

    def begin_closing(self, *, clean: bool = True) -> Operation[None]:
        for scope in self.family():
            scope.stop(clean=clean)
        if self._closing is None:
            self._quieting = Operation(self._quiet())
            self._closing = Operation(self._close(self._quieting))
        return self._closing

    def detach(self) -> None:
        self.closed = True
        if self.parent is not None:
            self.parent.children.pop(self, None)

    async def say_farewell(self, object_id: Id | None, last_delivered: int = -1) -> None:
        """Remove something at the broker. If that fails, it is gone or goes with the link."""
        info = RemoveInfo(object_id=object_id, last_delivered_sequence_id=last_delivered)
        engine = self.engine
        with suppress(Error):
            answer = engine.ask(info, "done").answer
            # On a link that has gone silent, one such wait is enough.
            link = engine.link
            if link is not None and link.last_read >= link.ignored_since:
                try:
                    await engine.within(_FAREWELL_TIMEOUT, answer)
                except Timeout:
                    link.ignored_since = engine.clock()

    async def _quiet(self) -> None:
        async def all_idle() -> None:
            for scope in self.family():
                await scope.idle()

        with suppress(Timeout):
            await self.engine.within(self.engine.settings.close_timeout, all_idle())

    async def _close(self, quieting: Operation[None]) -> None:
        await quieting
        self.closed = True
        try:
            await self.wind_down()
        finally:
            self.detach()

    # For subclasses

    def stop(self, *, clean: bool) -> None:
        """Hand the program nothing more. It is `clean` if no exception is in flight."""

    async def idle(self) -> None:
        """Wait until none of the program's code runs on behalf of this scope."""

    async def wind_down(self) -> None:
        closings = [child.begin_closing() for child in reversed(list(self.children))]
        for closing in closings:
            with suppress(Error):
                await closing
        for closing in closings:
            closing.result()

    def unconfirmed(self) -> int:
        """Buffered sends that the broker hasn't answered."""
        return sum(child.unconfirmed() for child in self.children)

    async def hurry(self, closing: Operation[None]) -> None:
        """After Ctrl-C or a cancellation, the close goes on without its caller."""

    def overdue(self, closing: Operation[None]) -> BaseException | None:
        """The close has run out of time. Gives what the program should hear of that."""
        if not self.unconfirmed():
            return None
        cause = self.engine.overdue(self.engine.settings.close_timeout)
        log.warning("%d buffered messages are still unconfirmed: %s", self.unconfirmed(), cause)
        return Timeout(f"{self.unconfirmed()} buffered messages are still unconfirmed: {cause}")


class Reading(Scope, Generic[T]):
    """A scope that the program reads from, by asking or with a listener."""

    noun = "consumer"

    def __init__(
        self, engine: Engine, parent: Scope, mailbox: Mailbox[T], lane: Lane | None = None
    ) -> None:
        super().__init__(engine, parent)
        self.mailbox = mailbox
        self.lane = lane or Lane(engine.guard)
        self.listener: Listener | None = None
        self.clean: bool | None = None
        self._waited_for = False

    def listen(self, callback: Callable[[T], object]) -> Listener:
        self.listener = Listener(self.lane, self.mailbox, callback, self.listener_failed)
        return self.listener

    def listener_failed(self, item: T, error: BaseException) -> None:
        log.error("a listener raised on %s", repr(item), cause=error)

    def stop(self, *, clean: bool) -> None:
        if self.clean is None:
            self.clean = clean
        self.mailbox.stop()

    def fail(self, error: Error | None) -> None:
        """End from the other side: readers get `error`."""
        self.mailbox.stop(error)
        self.lane.turn_over.fire()

    @property
    def listener_running(self) -> bool:
        return self.listener is not None and self.lane.running is self.listener

    async def idle(self) -> None:
        if not self._waited_for:
            self._waited_for = True
            ended, wake = self.engine.ended, self.lane.turn_over.fire
            ended.waiters.append(wake)
            try:
                while self.listener_running and not self.lane.excused and not ended.done:
                    await fired(self.lane.turn_over)
            finally:
                ended.forget(wake)


def abandon(operation: Operation[Any]) -> None:
    """Nobody waits for this operation any more, so nobody would close what it has opened."""
    operation.interrupt(Error("the wait was abandoned"))
    if operation.done and operation.error is None and isinstance(operation.result(), Scope):
        operation.result().begin_closing(clean=False)
