"""What open connections do when the process forks or ends."""

import atexit
import os
import sys
from typing import Protocol


class Open(Protocol):
    def at_exit(self, cause: BaseException | None) -> None: ...

    def after_fork(self) -> None: ...


# The cause of a close that the program didn't ask for: its last message may not be finished.
NEVER_CLOSED = Exception("the connection was never closed")

_open: dict[Open, None] = {}
_watching_pid = 0


def remember(driver: Open) -> None:
    global _watching_pid
    _open[driver] = None
    # multiprocessing's children end without running atexit handlers, but they run these.
    if _watching_pid != os.getpid() and "multiprocessing.util" in sys.modules:
        _watching_pid = os.getpid()
        sys.modules["multiprocessing.util"].Finalize(None, _at_exit, exitpriority=0)


def forget(driver: Open) -> None:
    _open.pop(driver, None)


@atexit.register
def _at_exit() -> None:
    cause = getattr(sys, "last_value", None) or sys.exception() or NEVER_CLOSED
    for driver in list(_open):
        driver.at_exit(cause)


def _after_fork() -> None:
    for driver in list(_open):
        driver.after_fork()
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
