"""Drives the engine with threads.

A thread that waits for something reads the socket itself: the first is the leader, and the others
sleep until their signal fires or the lead is free. The housekeeper dials, keeps the timers, and
reads when nobody else does. It never runs the program's code; listeners have threads of their own.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from amqfast._core import log, process
from amqfast._core.connection import Connection
from amqfast._core.lane import TURN, Lane, Listener, current_lane
from amqfast._core.link import Link
from amqfast._core.mailbox import Mailbox, Signal
from amqfast._core.operations import Operation, Steps
from amqfast._core.scope import Scope, abandon
from amqfast._core.settings import OPERATION_TIMEOUT, Settings
from amqfast.blocking._polling import Bell, dial
from amqfast.blocking._transport import Transport
from amqfast.errors import ConnectionLost, Error

T = TypeVar("T")

# Waits are sliced, since on Windows only that lets Ctrl-C through.
_SLICE = 0.5
# While messages stream in, a pause before each read makes reads fewer and larger.
_NAP = 0.0005
_READS_A_VISIT = 16


class Driver:
    def __init__(self, settings: Settings) -> None:
        self.connection = Connection(settings)
        self._engine = self.connection.engine
        self._guard = self._engine.guard
        self._hub = self._engine.hub
        self._hub.on_output = self._on_output
        self._transport: Transport | None = None
        self._leader: int | None = None
        self._followers: dict[Callable[[], None], None] = {}
        self._leader_bell, self._keeper_bell = Bell(), Bell()
        self._was_read = False
        self._keeper_due = -math.inf  # it needs no bell for anything later than this
        self._keeper_reads = self._keeper_writes = False
        self._deferred: deque[Steps[None]] = deque()
        self._keeper = _thread("amqfast-housekeeper", self._keep_house)
        self._lanes: list[threading.Thread] = []

    def open(self) -> None:
        process.remember(self)
        self._keeper.start()
        if on_state := self._engine.settings.on_state:
            self.listen(self.connection.state_listener(on_state))
        try:
            self.run(self.connection.open(), math.inf)
        except BaseException:
            self._join_threads(0.2)
            raise

    # For the public classes

    def run(self, steps: Steps[T], timeout: float = OPERATION_TIMEOUT) -> T:
        """Start an operation and wait for its result."""
        if self._guard.held():
            steps.close()
            raise Error("a signal handler can close a connection, but not otherwise use it")
        with self._guard:
            operation = Operation(steps)
            self._settle()
        try:
            if not operation.done and not self.wait(operation, timeout):
                with self._guard:
                    operation.interrupt(self._engine.overdue(timeout))
                    self._settle()
        except BaseException:
            with self._guard:
                abandon(operation)
                self._settle()
            raise
        return operation.result()

    def close(self, scope: Scope, cause: BaseException | None) -> None:
        if self._engine.forked:
            return
        if self._guard.held():
            self.defer(scope.close(cause))
            return
        try:
            self.run(scope.close(cause), math.inf)
        finally:
            if scope is self.connection:
                self._join_threads(1.0 if cause is None else 0.1)

    def defer(self, steps: Steps[None]) -> None:
        """Leave an operation to the housekeeper. Safe in signal handlers and finalizers."""
        if self._engine.ended.done:
            steps.close()
        else:
            self._deferred.append(steps)
            self._keeper_bell.ring()

    def receive(self, mailbox: Mailbox[T], timeout: float | None) -> T | None:
        """Wait for an item of a mailbox that has just been found empty."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        looked = False
        while (patience := mailbox.patience(deadline - time.monotonic())) > 0 or not looked:
            self.wait(mailbox, patience)
            if (item := mailbox.take()) is not None:
                return item
            looked = True
        return None

    def listen(self, listener: Listener) -> None:
        with self._guard:
            if listener.lane.add(listener):
                thread = _thread("amqfast-listener", partial(self._run_lane, listener.lane))
                self._lanes = [*(each for each in self._lanes if each.is_alive()), thread]
                thread.start()

    def wait(self, signal: Signal, timeout: float) -> bool:
        """Wait until `signal` is ready. Even with no time, look once at what has arrived."""
        deadline = time.monotonic() + timeout
        me = threading.get_ident()
        while True:
            with self._guard:
                self._engine.before_waiting()
                self._settle()
                if signal.is_ready():
                    return True
                # A signal handler may wait inside its own thread's wait.
                outer = self._leader
                transport = self._transport if outer in (None, me) else None
                if transport is None:
                    wake = _Sleeper()
                    self._followers[wake] = None
                    signal.waiters.append(wake)
                else:
                    self._leader = me
            if transport is None:
                self._follow(signal, wake, deadline)
            else:
                self._lead(signal, transport, outer, deadline)
            if signal.is_ready():
                return True
            if time.monotonic() >= deadline:
                return False

    # Waiting

    def _lead(self, signal: Signal, transport: Transport, outer: int | None, until: float) -> None:
        wake = self._wake_leader
        try:
            with self._guard:
                if signal.is_ready():
                    return
                signal.waiters.append(wake)
            timeout = min(until - time.monotonic(), _SLICE)
            if timeout > 0 and not transport.flowing:
                if self._hub.streaming and not transport.unsent:
                    time.sleep(min(_NAP, timeout))
                else:
                    self._leader_bell.wait(
                        transport.descriptor,
                        read=True,
                        write=bool(transport.unsent),
                        timeout=timeout,
                    )
            with self._guard:
                self._was_read = True
                self._read(transport)
        finally:
            with self._guard:
                signal.forget(wake)
                self._leader = outer
                if outer is not None:
                    self._leader_bell.ring()
                self._settle()

    def _follow(self, signal: Signal, wake: "_Sleeper", until: float) -> None:
        try:
            if self._transport is None:  # the housekeeper may be busy dialling
                until = min(until, self._engine.timers.deadline)
            wake.sleep(min(until - time.monotonic(), _SLICE))
        finally:
            with self._guard:
                signal.forget(wake)
                self._followers.pop(wake, None)
                if self._transport is None:
                    self._engine.tick()
                self._settle()

    def _wake_leader(self) -> None:
        if self._leader not in (None, threading.get_ident()):
            self._leader_bell.ring()

    # Under the guard

    def _read(self, transport: Transport) -> bool:
        if transport.link is not self._engine.link:
            return False
        try:
            return transport.read()
        except BaseException as error:
            # Ctrl-C, say. Bytes may have been read and not acted on, so this link is spent.
            self._engine.link_down(ConnectionLost(f"a read was interrupted by {error!r}"))
            raise

    def _on_output(self) -> None:
        if self._transport is not None:
            self._transport.write()
        self._call_keeper()

    def _settle(self) -> None:
        """Bring the socket and the other threads in line with the engine."""
        engine, transport = self._engine, self._transport
        if transport is not None:
            transport.write()
            if engine.progress.waiters:
                engine.after_writing()
                transport.write()
            if transport.broken is not None and transport.link is engine.link:
                engine.link_down(transport.broken)
            if transport.link is not engine.link:
                transport.close()
                self._transport = None
                self._leader_bell.ring()
                self._keeper_bell.ring()
            elif self._followers and self._leader is None:
                next(iter(self._followers))()
        if engine.ended.done and self._leader is None:
            self._leader_bell.close()
        self._call_keeper()

    def _call_keeper(self) -> None:
        engine, transport = self._engine, self._transport
        if transport is None:
            needed = engine.link is not None or engine.ended.done
        else:
            needed = (
                transport.broken is not None
                or (transport.unsent is not None and not self._keeper_writes)
                or (self._leader is None and self._hub.dozing and not self._keeper_reads)
            )
        if (engine.deadline < self._keeper_due or needed) and self._keeper_due > -math.inf:
            self._keeper_due = -math.inf
            self._keeper_bell.ring()

    # The housekeeper

    def _keep_house(self) -> None:
        engine = self._engine
        try:
            while not engine.ended.done:
                link = engine.link
                if link is not None and not link.dialled:
                    self._dial(link)
                else:
                    self._doze()
                self._visit()
        except Exception as error:
            log.error("the connection's housekeeper has failed", cause=error)
            with self._guard:
                engine.end(Error(f"the connection has failed inside amqfast: {error!r}"))
        finally:
            with self._guard:
                self._settle()
                self._keeper_bell.close()
                while self._deferred:
                    self._deferred.popleft().close()
            process.forget(self)

    def _dial(self, link: Link) -> None:
        engine = self._engine

        def wanted() -> bool:
            with self._guard:
                self._keeper_due = link.deadline
                return engine.link is link

        try:
            connected = dial(link.endpoint, link.deadline, self._keeper_bell, wanted)
        except (OSError, UnicodeError) as error:
            with self._guard:
                if engine.link is link:
                    engine.link_down(error)
            return
        with self._guard:
            if engine.link is link:
                self._transport = Transport(engine, link, connected)
                engine.link_up()
            else:
                connected.close()

    def _doze(self) -> None:
        with self._guard:
            engine, transport = self._engine, self._transport
            if engine.ended.done or (engine.link is not None and not engine.link.dialled):
                return
            due = self._keeper_due = engine.deadline
            live = transport is not None
            read = self._keeper_reads = live and self._leader is None and self._hub.dozing
            write = self._keeper_writes = transport is not None and transport.unsent is not None
        timeout = min(due - time.monotonic(), 3600)
        descriptor = transport.descriptor if transport else -1
        self._keeper_bell.wait(descriptor, read=read, write=write, timeout=timeout)

    def _visit(self) -> None:
        with self._guard:
            self._keeper_due = -math.inf
            while self._deferred:
                Operation(self._deferred.popleft())
            transport = self._transport
            if transport is not None and self._leader is None and not self._was_read:
                for _ in range(_READS_A_VISIT):
                    if not (self._read(transport) and transport.flowing):
                        break
            self._was_read = False
            self._engine.tick()
            self._settle()

    # Listeners

    def _run_lane(self, lane: Lane) -> None:
        current_lane.set(lane)
        time.sleep(0.001)  # let `consumer = ...` finish, for a listener that uses that name
        while True:
            try:
                listener = lane.next_turn()
            except StopIteration:
                break
            if listener is None:
                self.wait(lane, math.inf)
                continue
            callback = listener.callback
            for item in listener.mailbox.drain(TURN):
                try:
                    callback(item)
                except BaseException as error:
                    with self._guard:
                        listener.failed(item, error)
            item = None
        with self._guard:
            self._settle()

    # The process

    def _join_threads(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        for thread in (self._keeper, *self._lanes):
            if thread is not threading.current_thread():
                thread.join(max(deadline - time.monotonic(), 0))

    def at_exit(self, cause: BaseException | None) -> None:
        self.close(self.connection, cause)

    def after_fork(self) -> None:
        self._leader_bell.close()
        self._keeper_bell.close()
        if self._transport is not None:
            self._transport.close()
        self._transport = self._leader = None
        self.connection.forked()


class _Sleeper:
    __slots__ = ("_lock",)

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lock.acquire()

    def __call__(self) -> None:
        if self._lock.locked():
            self._lock.release()

    def sleep(self, timeout: float) -> None:
        self._lock.acquire(timeout=max(timeout, 0))


def _thread(name: str, target: Callable[[], Any]) -> threading.Thread:
    return threading.Thread(name=name, target=target, daemon=True)
