"""Callbacks at points in time. Whoever drives the engine asks when the next one is due."""

import heapq
import math
from collections.abc import Callable
from itertools import count


class Timer:
    __slots__ = ("callback",)

    def __init__(self, callback: Callable[[], object] | None = None) -> None:
        self.callback = callback

    def cancel(self) -> None:
        self.callback = None


class Timers:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self._heap: list[tuple[float, int, Timer]] = []
        self._order = count()
        self._sweep_at = 64

    def after(self, seconds: float, callback: Callable[[], object]) -> Timer:
        if len(self._heap) >= self._sweep_at:
            self._heap = sorted(entry for entry in self._heap if entry[2].callback)
            self._sweep_at = 64 + 2 * len(self._heap)
        timer = Timer(callback)
        heapq.heappush(self._heap, (self.clock() + seconds, next(self._order), timer))
        return timer

    @property
    def deadline(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def run_due(self) -> None:
        now = self.clock()
        while self.deadline <= now:
            callback = heapq.heappop(self._heap)[2].callback
            if callback is not None:
                callback()

    def clear(self) -> None:
        self._heap.clear()
