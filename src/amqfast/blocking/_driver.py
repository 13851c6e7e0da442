"""Runs operations and listeners with threads. `Pump` does the waiting."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from amqfast._core import process
from amqfast._core.connection import Connection
from amqfast._core.lane import Lane, Listener, current_lane
from amqfast._core.mailbox import Mailbox
from amqfast._core.operations import Operation, Steps
from amqfast._core.scope import Scope, abandon
from amqfast._core.settings import OPERATION_TIMEOUT, Settings
from amqfast.blocking._pump import Pump
from amqfast.errors import Error

T = TypeVar("T")


class Driver:
    def __init__(self, settings: Settings) -> None:
        self.connection = Connection(settings)
        self._engine = self.connection.engine
        self._guard = self._engine.guard
        self._engine.hub.outcome_of = lambda thread, closing: not thread.is_alive()
        self._pump = pump = Pump(self._engine)
        self.wait, self.defer, self._settle = pump.wait, pump.defer, pump.settle
        self._keeper = _thread("amqfast-housekeeper", self._keep_house)
        self._lanes: list[threading.Thread] = []

    def open(self) -> None:
        process.remember(self)
        try:
            self._keeper.start()
            if on_state := self._engine.settings.on_state:
                self.listen(self.connection.state_listener(on_state))
            self.run(self.connection.open(), math.inf)
        except BaseException:
            with self._guard:
                self._engine.end(None)
                self._settle()
            self._join_threads(0.2)
            raise

    def _keep_house(self) -> None:
        try:
            self._pump.keep_house()
        finally:
            process.forget(self)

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
        if cause is None and process.in_signal_handler():
            cause = process.UNFINISHED
        if self._guard.held():
            self.defer(scope.close(cause))
            return
        try:
            self.run(scope.close(cause), math.inf)
        finally:
            if scope is self.connection:
                self._join_threads(1.0 if cause is None else 0.1)

    def receive(self, mailbox: Mailbox[T], timeout: float | None) -> T | None:
        """Wait for an item of a mailbox that has just been found empty."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        looked = False
        while (patience := mailbox.patience(deadline - time.monotonic())) > 0 or not looked:
            self.wait(mailbox, patience)
            if (item := mailbox.take(threading.current_thread())) is not None:
                return item
            looked = True
        return None

    def listen(self, listener: Listener) -> None:
        with self._guard:
            if listener.lane.add(listener):
                thread = _thread("amqfast-listener", partial(self._run_lane, listener.lane))
                self._lanes = [*(each for each in self._lanes if each.is_alive()), thread]
                thread.start()

    # Listeners

    def _run_lane(self, lane: Lane) -> None:
        current_lane.set(lane)
        time.sleep(0.001)  # let `consumer = ...` finish, for a listener that uses that name
        own = threading.get_ident()
        lane.is_caller = lambda: threading.get_ident() == own
        while lane.goes_on():
            try:
                if (coroutine := lane.serve(False)) is not None:
                    coroutine.close()  # it never ran, so the item has not been handled
                    raise TypeError("a coroutine can listen only on an amqfast.aio connection")
            except BaseException as error:
                lane.failed(error)
            else:
                if lane.is_idle():
                    self.wait(lane, math.inf)
        with self._guard:
            self._settle()

    # The process

    def _join_threads(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        for thread in (self._keeper, *self._lanes):
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(max(deadline - time.monotonic(), 0))

    def at_exit(self, cause: BaseException | None) -> None:
        # Python doesn't say that it ends because a signal handler has called `sys.exit`.
        hurried = time.monotonic() - self._pump.interrupted_at < 1
        self.close(self.connection, SystemExit() if hurried else cause)

    def after_fork(self) -> None:
        self._pump.after_fork()
        self.connection.forked()


def _thread(name: str, target: Callable[[], Any]) -> threading.Thread:
    return threading.Thread(name=name, target=target, daemon=True)
