"""Drives the engine from an event loop."""

import asyncio
import inspect
import math
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import CoroutineType
from typing import Any, TypeVar

from amqfast._core import log, process
from amqfast._core.connection import Connection
from amqfast._core.lane import Lane, Listener, current_lane
from amqfast._core.mailbox import Mailbox, Signal
from amqfast._core.operations import Operation, Steps
from amqfast._core.scope import Reading, Scope, abandon
from amqfast._core.settings import OPERATION_TIMEOUT, Settings
from amqfast.aio._transport import Transport
from amqfast.errors import Error

T = TypeVar("T")


class Driver:
    def __init__(self, settings: Settings) -> None:
        self.connection = Connection(settings)
        self._engine = self.connection.engine
        self._guard = self._engine.guard
        self._engine.hub.on_output = self._on_output
        self._loop = asyncio.get_running_loop()
        self._engine.hub.outcome_of = self._outcome_of
        self._thread = threading.get_ident()
        self._transport: Transport | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._settle_scheduled = False
        self._tasks: set[asyncio.Task[None]] = set()

    async def open(self) -> None:
        process.remember(self)
        if on_state := self._engine.settings.on_state:
            self.listen(self.connection.state_listener(on_state))
        try:
            await self.run(self.connection.open(), math.inf)
        except BaseException:
            await self._join_tasks(0.2)
            raise
        self._start_task(self._close_with_loop())

    # For the public classes

    async def run(self, steps: Steps[T], timeout: float = OPERATION_TIMEOUT) -> T:
        """Start an operation and wait for its result."""
        if asyncio.get_running_loop() is not self._loop and not self._engine.ended.done:
            steps.close()
            raise Error("this connection belongs to another event loop")
        with self._guard:
            operation = Operation(steps)
            self._settle()
        try:
            if not operation.done and not await self.wait(operation, timeout):
                self._enter(lambda: operation.interrupt(self._engine.overdue(timeout)))
        except BaseException:
            self._enter(lambda: abandon(operation))
            raise
        return operation.result()

    async def close(self, scope: Scope, cause: BaseException | None) -> None:
        if self._engine.forked:
            return
        try:
            await self.run(scope.close(cause), math.inf)
        finally:
            if scope is self.connection and self._engine.ended.done:
                await self._join_tasks(1.0 if cause is None else 0.1)

    def defer(self, steps: Steps[None]) -> None:
        """Start an operation soon. Safe in finalizers."""
        if self._engine.ended.done or self._loop.is_closed():
            steps.close()
        else:
            self._loop.call_soon_threadsafe(self._enter, lambda: Operation(steps))

    async def receive(self, mailbox: Mailbox[T], timeout: float | None, task: object) -> T | None:
        """Wait for an item of a mailbox that has just been found empty.

        The item is taken after the last `await`, so a cancellation can't lose it.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        looked = False
        while (patience := mailbox.patience(deadline - time.monotonic())) > 0 or not looked:
            await self.wait(mailbox, patience)
            if (item := mailbox.take(task)) is not None:
                return item
            looked = True
        return None

    def listen(self, listener: Listener) -> None:
        with self._guard:
            if listener.lane.add(listener):
                self._start_task(self._run_lane(listener.lane))

    async def wait(self, signal: Signal, timeout: float) -> bool:
        """Wait until `signal` fires or the time is up, and tell whether it is ready."""
        loop = self._loop
        woken = loop.create_future()

        def wake() -> None:
            if loop.is_closed():
                return
            if threading.get_ident() != self._thread:  # `ack` and `reject` work from any thread
                loop.call_soon_threadsafe(wake)
            elif not woken.done():
                woken.set_result(None)

        with self._guard:
            self._engine.before_waiting()
            self._settle()
            if signal.is_ready():
                return True
            signal.waiters.append(wake)
        timer = None if timeout == math.inf else loop.call_later(timeout, wake)
        try:
            await woken
        finally:
            if timer is not None:
                timer.cancel()
            with self._guard:
                signal.forget(wake)
        return signal.is_ready()

    # The engine

    def _enter(self, call: Callable[[], object]) -> None:
        with self._guard:
            try:
                call()
            except Exception as error:
                log.error("the connection has failed inside amqfast", cause=error)
                self._engine.end(Error(f"the connection has failed inside amqfast: {error!r}"))
            self._settle()

    def _on_output(self) -> None:
        on_loop = threading.get_ident() == self._thread
        if on_loop and self._transport is not None:
            self._transport.write()
        if not self._settle_scheduled and not self._loop.is_closed():
            # The rest of a burst goes out as soon as the program awaits anything.
            self._settle_scheduled = True
            schedule = self._loop.call_soon if on_loop else self._loop.call_soon_threadsafe
            schedule(self._enter, self._unschedule)

    def _unschedule(self) -> None:
        self._settle_scheduled = False

    def _settle(self) -> None:
        """Bring the socket and the timer in line with the engine."""
        engine, transport = self._engine, self._transport
        if engine.forked or self._loop.is_closed():
            return
        if transport is not None:
            transport.write()
            if engine.progress.waiters:
                engine.after_writing()
                transport.write()
            if transport.link is not engine.link:
                transport.close()
                transport = self._transport = None
        if transport is None and engine.link is not None:
            self._transport = Transport(engine, engine.link, self._enter)
        if engine.ended.done:
            self._set_timer(math.inf)
            process.forget(self)
        elif (due := engine.deadline) < self._timer_due:
            self._set_timer(due)

    def _set_timer(self, due: float) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer, self._timer_due = None, due
        if due < math.inf:
            self._timer = self._loop.call_later(due - time.monotonic(), self._enter, self._tick)

    def _tick(self) -> None:
        self._timer, self._timer_due = None, math.inf
        self._engine.tick()

    # Tasks

    def current_task(self) -> asyncio.Task[Any] | None:
        return asyncio.current_task(self._loop) if threading.get_ident() == self._thread else None

    def _outcome_of(self, task: asyncio.Task[Any], closing: bool) -> bool | BaseException:
        if task.done():
            return asyncio.CancelledError() if task.cancelled() else task.exception() or True
        told_to_stop = closing and task.cancelling() and task is not self.current_task()
        return asyncio.CancelledError() if told_to_stop else False

    def _start_task(self, steps: Steps[None]) -> None:
        task = self._loop.create_task(steps, name="amqfast")
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _join_tasks(self, timeout: float) -> None:
        await asyncio.sleep(0)  # the socket closes in the loop's next turn
        if others := self._tasks - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=timeout)

    async def _close_with_loop(self) -> None:
        """`asyncio.run` cancels what is left when it ends: the last chance to flush."""
        with suppress(asyncio.CancelledError):
            await self.wait(self._engine.ended, math.inf)
        if not self._engine.ended.done:
            # Here the exception in flight is the one that ends `asyncio.run`, such as Ctrl-C.
            await self._flush_and_close(sys.exception() or process.UNFINISHED)
            raise asyncio.CancelledError

    async def _flush_and_close(self, cause: BaseException | None) -> None:
        await self.run(self.connection.close(cause), math.inf)
        await asyncio.sleep(0)

    async def _run_lane(self, lane: Lane) -> None:
        current_lane.set(lane)
        task = asyncio.current_task()
        assert task is not None
        serve = lane.serve
        lane.is_caller = lambda: self.current_task() is task
        while lane.goes_on():
            try:
                while (result := serve(True)) is not None:
                    if type(result) is CoroutineType or inspect.isawaitable(result):
                        await result
            except (Exception, asyncio.CancelledError) as error:
                # A failed `TaskGroup` leaves `cancelling` set, so that alone means nothing.
                if isinstance(error, asyncio.CancelledError) and task.cancelling():
                    self._enter(lane.abandon)
                    raise
                lane.failed(error)
            else:
                await (self.wait(lane, math.inf) if lane.is_idle() else asyncio.sleep(0))
        self._enter(self._unschedule)

    # The process

    def at_exit(self, cause: BaseException | None) -> None:
        """`asyncio.run` has not closed the connection: the loop has stopped, or is on a thread."""
        if any(task.cancelling() for task in self._tasks):
            cause = SystemExit()  # a signal has cut the last flush short
        if self._loop.is_running():
            closing = asyncio.run_coroutine_threadsafe(self._flush_and_close(cause), self._loop)
            with suppress(TimeoutError):
                closing.result(2 * self._engine.settings.close_timeout)
        else:
            # Running the program's loop again would run the program's tasks too.
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                runner.run(self._close_here(cause))

    async def _close_here(self, cause: BaseException | None) -> None:
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._settle_scheduled = False
        self._set_timer(math.inf)
        with self._guard:
            for scope in self.connection.family():
                if isinstance(scope, Reading):
                    scope.lane.abandon()
            if self._transport is not None:
                self._transport.move_here()
        await self._flush_and_close(cause)

    def after_fork(self) -> None:
        if self._transport is not None:
            self._transport.after_fork()
        self._transport = None
        self.connection.forked()
