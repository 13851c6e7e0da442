"""Decides which thread moves the bytes.

A thread that waits for something reads the socket itself: the first is the leader, and the others
sleep until their signal fires or the lead is free. The housekeeper keeps the timers, and reads when
nobody else does. It alone dials and gives up links, since no signal handler can interrupt it.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

from amqfast._core import log
from amqfast._core.engine import Engine
from amqfast._core.link import Link
from amqfast._core.mailbox import Signal
from amqfast._core.operations import Operation, Steps
from amqfast._core.sockets import NAP
from amqfast.blocking._polling import Bell, Dialler
from amqfast.blocking._transport import Transport
from amqfast.errors import Error

# Waits are sliced, since on Windows only that lets Ctrl-C through.
_SLICE = 0.5
_READS_A_VISIT = 16
_LEFT_TO_PROGRAM = 0.05


class Pump:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._guard = engine.guard
        self._hub = engine.hub
        self._hub.on_output = self._on_output
        self._transport: Transport | None = None
        self._leader: int | None = None
        self._followers: dict[Callable[[], None], None] = {}
        self._leader_bell, self._keeper_bell = Bell(), Bell()
        self._was_read = False
        self._program_came_at = -math.inf
        self._keeper_due = -math.inf  # it needs no bell for anything later than this
        self._keeper_reads = self._keeper_writes = False
        self._deferred: deque[Steps[None]] = deque()
        self.interrupted_at = -math.inf  # when Ctrl-C or `sys.exit` last ended a wait

    def defer(self, steps: Steps[None]) -> None:
        """Leave an operation to the housekeeper. Safe in signal handlers and finalizers."""
        if self._engine.ended.done:
            steps.close()
        else:
            self._deferred.append(steps)
            self._keeper_bell.ring()

    def after_fork(self) -> None:
        self._leader_bell.close()
        self._keeper_bell.close()
        if self._transport is not None:
            self._transport.close()
        self._transport = self._leader = None

    # Waiting

    def wait(self, signal: Signal, timeout: float) -> bool:
        """Wait until `signal` is ready. Even with no time, look once at what has arrived."""
        deadline = time.monotonic() + timeout
        try:
            while not self._wait_once(signal, deadline):
                if time.monotonic() >= deadline:
                    return False
        except (KeyboardInterrupt, SystemExit):
            self.interrupted_at = time.monotonic()
            raise
        return True

    def _wait_once(self, signal: Signal, until: float) -> bool:
        me = threading.get_ident()
        wake: Callable[[], None] | None = None
        leading = False
        try:
            with self._guard:
                self._engine.before_waiting()
                self.settle()
                if signal.is_ready():
                    return True
                # A signal handler may wait inside its own thread's wait.
                outer, transport = self._leader, self._transport
                if transport is not None and transport.broken is None and outer in (None, me):
                    leading, self._leader, wake = True, me, self._wake_leader
                else:
                    wake = sleeper = _Sleeper()
                    self._followers[wake] = None
                signal.waiters.append(wake)
            timeout = min(until - time.monotonic(), _SLICE)
            if leading and transport is not None:
                self._lead(transport, timeout)
            else:
                sleeper.sleep(timeout)
        finally:
            if wake is not None:
                with self._guard:
                    if leading:  # first, since an interrupt may come with any call
                        self._leader = outer
                        if outer is not None:
                            self._leader_bell.ring()
                    else:
                        self._followers.pop(wake, None)
                    signal.forget(wake)
                    self.settle()
        return signal.is_ready()

    def _lead(self, transport: Transport, timeout: float) -> None:
        if timeout > 0 and not transport.flowing:
            if self._hub.streaming and not transport.unsent:
                time.sleep(min(NAP, timeout))
            else:
                self._leader_bell.wait(
                    transport.descriptor, read=True, write=bool(transport.unsent), timeout=timeout
                )
        with self._guard:
            self._was_read = True
            transport.read()

    def _wake_leader(self) -> None:
        transport = self._transport
        # A leader that is reading is awake. Otherwise this is another thread, or a signal handler.
        if self._leader is not None and not (transport and transport.reading):
            self._leader_bell.ring()

    # Under the guard

    def settle(self) -> None:
        """Bring the socket and the other threads in line with the engine."""
        engine, transport = self._engine, self._transport
        if transport is not None:
            transport.write()
            if engine.progress.waiters:
                engine.after_writing()
                transport.write()
            if transport.link is not engine.link:
                transport.close()
                self._transport = None
                self._leader_bell.ring()
                self._keeper_bell.ring()
            elif self._followers and self._leader is None and transport.broken is None:
                next(iter(self._followers))()
        if engine.ended.done and self._leader is None:
            self._leader_bell.close()
        self._call_keeper()

    def _on_output(self) -> None:
        if self._transport is not None:
            self._transport.write()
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
            self._keeper_bell.ring()
            self._keeper_due = -math.inf

    # The housekeeper

    def keep_house(self) -> None:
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
                self.settle()
                self._keeper_bell.close()
                while self._deferred:
                    self._deferred.popleft().close()

    def _dial(self, link: Link) -> None:
        engine = self._engine

        def pause(descriptor: int | None, seconds: float) -> bool:
            with self._guard:
                if engine.link is not link:
                    return False
                self._keeper_due = engine.deadline
                seconds = min(seconds, self._keeper_due - time.monotonic(), _SLICE)
            self._keeper_bell.wait(
                descriptor or 0, read=False, write=descriptor is not None, timeout=seconds
            )
            self._visit()
            return engine.link is link

        try:
            connected = Dialler(link, pause, self._keeper_bell).connect()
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
            if transport is not None and transport.broken is not None:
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
            engine, transport = self._engine, self._transport
            if transport is not None:
                if self._leader is None and not self._was_read and self._reads_ahead(transport):
                    for _ in range(_READS_A_VISIT):
                        if not (transport.read() and transport.flowing):
                            break
                if transport.broken is not None and transport.link is engine.link:
                    engine.link_down(transport.broken)
            self._was_read = False
            engine.tick()
            self.settle()

    def _reads_ahead(self, transport: Transport) -> bool:
        """A program that is taking messages does best to read them itself, as it needs them.

        What is read far ahead takes memory, and has left the processor's cache when its turn comes.
        """
        now = time.monotonic()
        if self._guard.program_came:
            self._guard.program_came, self._program_came_at = False, now
        if now - min(self._program_came_at, transport.link.last_read) > _LEFT_TO_PROGRAM:
            return True
        self._hub.active = True  # keep the timer going, in place of watching the socket
        return False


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
