"""Waiting for a condition, in place of sleeping."""

import time


def eventually(predicate, timeout=20):
    """Call `predicate` until its result is true, and return that; fail after `timeout` seconds."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        time.sleep(0.01)
    return result
