"""One connection to a broker, over as many links as it takes.

The engine takes bytes, link events and the time. It gives bytes, signals and its next deadline. A
front holds `guard` around every call, and keeps one socket open to whatever `link` names.
"""

import time
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Literal, Protocol, TypeVar

from amqfast._core import log
from amqfast._core.failover import Failover
from amqfast._core.hub import Hub
from amqfast._core.keepalive import KeepAlive
from amqfast._core.link import Link, describe
from amqfast._core.login import is_artemis, log_in
from amqfast._core.mailbox import Mailbox, Signal
from amqfast._core.operations import Completion, Operation, fired
from amqfast._core.refusals import error_for, is_goodbye, login_error
from amqfast._core.requests import OnLoss, Question
from amqfast._core.settings import Settings, State
from amqfast._core.timers import Timer, Timers
from amqfast._wire import structures as wire
from amqfast.destinations import Destination
from amqfast.errors import (
    AuthenticationError,
    BrokerError,
    ClientIdInUse,
    Closed,
    ConnectionLost,
    Error,
    ProtocolError,
    Timeout,
)

T = TypeVar("T")

# Buffered sends and acknowledgements wait for company at most this long.
FLUSH_INTERVAL = 0.004
# By then the broker has long since resent whatever it was going to.
_HISTORY_LIFETIME = 600.0
_ROUNDS_A_WARNING = 12


class Resource(Protocol):
    """Something that the broker knows of. Resources are restored in the order of their making."""

    def restore(self) -> None:
        """Register again, on a new link."""

    def link_lost(self) -> None: ...

    def end(self, error: Error | None) -> None:
        """The connection is over: failed with `error`, or closed."""


class Engine:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self.settings = settings
        self.hub = Hub(self._handle)
        self.guard = self.hub.guard
        self.timers = Timers(clock)
        self.clock = clock
        self.id = wire.ConnectionId(settings.connection_id)
        self.link: Link | None = None
        self.state = State.CONNECTING
        self.states: Mailbox[State] = Mailbox(self.guard)
        self.last_error: Error | None = None
        self.reconnects = 0
        self.broker = wire.BrokerInfo()
        self.wire_format = wire.WireFormatInfo()
        self.resources: dict[Resource, None] = {}
        self.temporaries: dict[Destination, Resource] = {}
        self.spare_reply_queues: list[Destination] = []  # left at the broker, for this link
        self.connected: Completion[None] = Completion()
        self.ended: Completion[None] = Completion()
        self.progress = Signal()  # the state changed, or output has left
        self.on_consumer_command: Callable[[wire.MessageDispatch | wire.ConsumerControl], None]
        self.leaving = False
        self.forked = False
        self.numbers = count(1)  # for sessions, producers, consumers and the like
        self._failover = Failover(settings, clock)
        self._lost_at: float | None = None
        self._logins = 0
        self._link_timer = self._history_timer = Timer()
        self._keep_alive: KeepAlive | None = None
        self._next_flush = 0.0

    # For the front

    def start(self) -> None:
        self._dial()

    def link_up(self) -> None:
        assert self.link is not None
        self.link.start()

    def received(self, count: int) -> None:
        """`count` bytes have arrived in `link.buffer()`."""
        link = self.link
        assert link is not None
        link.last_read = now = self.clock()
        try:
            link.received(count, lambda: self.hub.receive(now) if self.link is link else None)
        except Error as error:
            if self.link is link:
                self.link_down(error)

    def output(self) -> bytes | None:
        """The next bytes to write. Ask only when the previous ones are gone."""
        link = self.link
        if link is None:
            return None
        chunk = link.output()
        if chunk is not None:
            link.last_write = self.clock()
        return chunk

    def after_writing(self) -> None:
        """Let sends that wait for room go on. Never call this from `on_output`."""
        if self.progress.waiters and self.hub.online and self.hub.has_room():
            self.progress.fire()

    def before_waiting(self) -> None:
        if not self.hub.streaming:
            self.hub.write_acks()

    @property
    def deadline(self) -> float:
        """When to call `tick`. It may move closer with every call into the engine."""
        hub = self.hub
        if hub.dozing:
            if not hub.active:
                return self.timers.deadline
            hub.dozing = False
            self._next_flush = self.clock() + FLUSH_INTERVAL
        return min(self.timers.deadline, self._next_flush)

    def tick(self) -> None:
        """Read first: a broker that seems dead may only have been ignored."""
        self.timers.run_due()
        hub, now = self.hub, self.clock()
        if not hub.dozing and now >= self._next_flush:
            if not hub.active:
                hub.doze()
            hub.write_due_acks()
            hub.active = False
            self._next_flush = now + FLUSH_INTERVAL

    def link_down(self, cause: BaseException) -> None:
        """The link failed, or could not be made. `EOFError` means that the other side hung up."""
        link, failover = self.link, self._failover
        if link is None:
            return
        was_online = self.hub.online
        if was_online:
            error = self._loss(link, cause)
            failover.lost()
        else:
            error = link.explain(cause)
            failover.failed(link.endpoint, error, timed_out=isinstance(cause, TimeoutError))
        final = self.leaving or self._is_final(error)
        self.last_error = error if was_online or final else failover.summary()
        pause = None if final else failover.pause()
        if pause is None:
            self.end(None if self.leaving else self.last_error)
            return
        self._drop_link()
        self._link_timer = self.timers.after(pause, self._dial)
        if was_online:
            self._interrupt()
        for request in list(self.hub.requests.values()):
            if not request.survives_link():
                self.hub.withdraw(request)
        if was_online:
            log.warning("%s; reconnecting", error)
        elif self.connected.done:
            loud = pause and failover.rounds % _ROUNDS_A_WARNING == 0
            (log.warning if loud else log.info)("%s; trying again", error)

    # For operations

    def check(self) -> None:
        if self.ended.done:
            # Each raise would add to the traceback of the one shared error.
            raise (self.failure or Closed("the connection is closed")).with_traceback(None)

    @property
    def failure(self) -> Error | None:
        return self.last_error if self.state is State.FAILED else None

    @property
    def kind(self) -> Literal["classic", "artemis"]:
        return "artemis" if self.hub.artemis else "classic"

    def ask(self, command: wire.Command, on_loss: OnLoss = "repeat") -> Question:
        """Send a command that the broker answers. A refusal is raised as a `BrokerError`."""
        self.check()
        self.hub.end_stream()
        question = Question(self.hub, command, on_loss)
        if self.hub.online or question.survives_link():
            self.hub.submit(question)
        return question

    async def online(self) -> None:
        while not self.hub.online:
            self.check()
            await fired(self.progress)

    async def within(self, seconds: float, awaited: Awaitable[T]) -> T:
        """Wait for something, or interrupt it with `Timeout`."""

        async def wait() -> T:
            return await awaited

        operation = Operation(wait())
        timer = self.timers.after(seconds, lambda: operation.interrupt(self.overdue(seconds)))
        try:
            return await operation
        finally:
            timer.cancel()
            operation.interrupt(Timeout("the wait was abandoned"))

    async def sleep(self, seconds: float) -> None:
        until = self.clock() + seconds
        timer = self.timers.after(seconds, self.progress.fire)
        try:
            while self.clock() < until:
                self.check()
                await fired(self.progress)
        finally:
            timer.cancel()

    def overdue(self, seconds: float) -> Timeout:
        """An error for a wait that has run out, with its likely cause."""
        link = self.link
        if link is None or not self.hub.online:
            return Timeout(f"no broker for {seconds:g} s: {self.last_error}")
        return Timeout(
            f"{link.endpoint} didn't answer in {seconds:g} s: the destination or the broker is"
            " probably full, or the link has gone silent"
        )

    def end(self, error: Error | None) -> None:
        """Stop for good, and wake everything that waits."""
        if self.ended.done:
            return
        if error is not None:
            self.last_error = error
            if self.connected.done and not self.leaving:
                log.error("%s; giving up", error)
        self._drop_link()
        self._set_state(State.CLOSED if error is None else State.FAILED)
        self.ended.succeed(None)
        reason = error or Closed("the connection is closed")
        self.connected.fail(reason)
        unanswered = list(self.hub.requests.values())
        self.hub.requests.clear()
        for request in unanswered:
            request.answered(reason)
        for resource in reversed(list(self.resources)):
            resource.end(error)
        self.resources.clear()
        self.progress.fire()
        self.timers.clear()
        self.hub.history.disarm()

    # Links

    def _dial(self) -> None:
        endpoint, allowed = self._failover.next_attempt()
        self.link = Link(endpoint, self.settings, self.clock() + allowed)
        self.hub.attach(self.link.decoder, self.link.encoder)
        self._link_timer = self.timers.after(allowed, lambda: self.link_down(TimeoutError()))

    def _loss(self, link: Link, cause: BaseException) -> Error:
        if isinstance(cause, ProtocolError):
            return ProtocolError(f"{link.endpoint} sent a bad frame: {cause}")
        own_fault = self._keep_alive.own_fault() if self._keep_alive else ""
        return ConnectionLost(f"lost the link to {link.endpoint}: {describe(cause)}{own_fault}")

    def _is_final(self, error: Error) -> bool:
        if isinstance(error, AuthenticationError | ProtocolError):
            return True
        if self.connected.done:
            return not self.settings.reconnect
        # After an unanswered login, the holder may be our own ghost.
        return isinstance(error, ClientIdInUse) and self._logins == 1

    def _drop_link(self) -> None:
        link, self.link = self.link, None
        if link is not None:
            link.release()
        self.hub.detach()
        self.spare_reply_queues.clear()
        self._link_timer.cancel()
        if self._keep_alive:
            self._keep_alive.stop()
            self._keep_alive = None

    def _interrupt(self) -> None:
        self._lost_at = self.clock()
        self._history_timer.cancel()
        self.hub.history.arm()
        for resource in list(self.resources):
            resource.link_lost()
        self._set_state(State.RECONNECTING)

    async def _log_in(self, link: Link) -> None:
        self._logins += 1
        try:
            await log_in(self, link, self._lost_at)
            if self.link is link:
                self._go_online(link)
        except Exception as error:
            if self.link is link:
                self.link_down(
                    login_error(error, link.endpoint) if isinstance(error, BrokerError) else error
                )

    def _go_online(self, link: Link) -> None:
        self._link_timer.cancel()
        self._failover.succeeded()
        self._keep_alive = KeepAlive(self.hub, self.timers, link, self.link_down)
        if self.connected.done:
            self.reconnects += 1
            self._history_timer = self.timers.after(_HISTORY_LIFETIME, self.hub.history.disarm)
        self.hub.go_online(self._restore)
        if self.link is link:  # what was restored may have closed the connection
            self._set_state(State.CONNECTED)
            self.connected.succeed(None)
            self.progress.fire()
            log.info("connected to %s", link.endpoint.url)

    def _restore(self) -> None:
        for resource in list(self.resources):
            resource.restore()

    def _set_state(self, state: State) -> None:
        self.state = state
        if self.settings.on_state is not None:
            self.states.put(state)

    def _handle(self, command: object) -> None:
        """Whatever the hub doesn't deal with itself."""
        link = self.link
        assert link is not None
        if not link.negotiated:
            if not isinstance(command, wire.WireFormatInfo):
                raise ProtocolError("the first frame is not the handshake")
            link.negotiate(command)
            self.wire_format = command
            Operation(self._log_in(link))
            return
        match command:
            case wire.MessageDispatch() | wire.ConsumerControl():
                self.on_consumer_command(command)
            case wire.KeepAliveInfo(response_required=True):
                self.hub.emit(wire.KeepAliveInfo())
            case wire.BrokerInfo():
                self.broker = command
                self.hub.artemis = is_artemis(command)
            case wire.ConnectionControl():
                self._steer(link, command)
            case wire.ConnectionError() if not is_goodbye(command.exception):
                self.last_error = error_for(command.exception)
                log.error("%s reported: %s", link.endpoint, self.last_error)
            case wire.ShutdownInfo() | wire.ConnectionError():
                self.link_down(ConnectionLost("the broker is shutting down"))

    def _steer(self, link: Link, control: wire.ConnectionControl) -> None:
        wanted = self._failover.learn(control, link.endpoint)
        # Each node may send a newcomer on to the next, so only the first login is redirected.
        if wanted and self.settings.reconnect and (self.hub.online or self._logins == 1):
            self.hub.write_acks()
            self.hub.on_output()
            self._failover.prefer(wanted)
            self.link_down(ConnectionLost(f"the cluster asked us to move to {wanted}"))
