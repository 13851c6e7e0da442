"""Listeners that take turns on one thread or task."""

import math
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from amqfast._core.guard import Guard
from amqfast._core.mailbox import Mailbox, Signal

# Items that one listener handles before the next gets its turn.
TURN = 512

current_lane: ContextVar["Lane | None"] = ContextVar("amqfast_lane", default=None)


class Listener:
    """A callback on a mailbox. `failed` is told, under the guard, when the callback raises."""

    __slots__ = ("callback", "failed", "lane", "mailbox")

    def __init__(
        self,
        lane: "Lane",
        mailbox: Mailbox[Any],
        callback: Callable[[Any], object],
        failed: Callable[[Any, BaseException], None],
    ) -> None:
        self.lane = lane
        self.mailbox = mailbox
        self.callback = callback
        self.failed = failed

    def line_up(self) -> None:
        self.lane.line_up(self)


class Lane(Signal):
    """Ready when a listener has work, or when the last one has gone."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._waiting: deque[Listener] = deque()
        self._members = 0
        self.running: Listener | None = None
        self.excused = False  # the running listener is closing its own consumer
        self.abandoned = False  # it was cancelled, and will never return
        self.turn_over = Signal()

    def is_ready(self) -> bool:
        return bool(self._waiting)

    def add(self, listener: Listener) -> bool:
        """True if the lane needs a thread or task, having had no listener."""
        self._members += 1
        self.line_up(listener)
        return self._members == 1

    def line_up(self, listener: Listener) -> None:
        if listener not in self._waiting:
            self._waiting.append(listener)
        if self.waiters:
            self.fire()

    def next_turn(self) -> Listener | None:
        """End the current turn and start the next. Raises `StopIteration` when none will come."""
        with self._guard:
            if self.running is not None:
                self._end_turn()
            if not self._members:
                raise StopIteration
            if self._waiting:
                self.running = self._waiting.popleft()
            return self.running

    def abandon(self) -> None:
        self.abandoned = self.excused = True
        self.turn_over.fire()

    def _end_turn(self) -> None:
        listener, self.running, self.excused = self.running, None, False
        assert listener is not None
        mailbox = listener.mailbox
        if mailbox.stopped:
            self._members -= 1
            self.turn_over.fire()
            return
        mailbox.finish()
        if not mailbox.backlog:
            mailbox.patience(math.inf)
        if mailbox.is_ready():
            self._waiting.append(listener)
        else:
            mailbox.waiters.append(listener.line_up)


def excuse_caller() -> None:
    """A close must not wait for the listener that asked for it."""
    lane = current_lane.get()
    if lane is not None and lane.running is not None and lane.running.mailbox.stopped:
        lane.excused = True
        lane.turn_over.fire()
