import math
import tracemalloc
from functools import partial

from amqfast._core.timers import Timers


def test_timers_run_once_in_order_unless_cancelled():
    now, ran = 0, []
    timers = Timers(lambda: now)
    for label, delay in zip("abcde", [2, 1, 2, 1, 9], strict=True):
        timer = timers.after(delay, partial(ran.append, label))
        if label == "d":
            timer.cancel()
    now = 2
    timers.run_due()
    timers.run_due()
    assert (ran, timers.deadline) == (["b", "a", "c"], 9)
    timers.clear()
    assert timers.deadline == math.inf


def test_cancelled_timers_do_not_pile_up():
    timers = Timers(lambda: 0)
    tracemalloc.start()
    try:
        for _ in range(20_000):
            timers.after(60, print).cancel()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 500_000
