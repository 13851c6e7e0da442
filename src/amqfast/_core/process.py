"""What open connections do when the process forks, gets a signal or ends."""

import atexit
import os
import sys
from types import FrameType
from typing import Protocol

from amqfast._core import log


class Open(Protocol):
    def at_exit(self, cause: BaseException | None) -> None: ...

    def after_fork(self) -> None: ...


# The cause of a close at exit or in a signal handler, which must not acknowledge anything.
UNFINISHED = Exception("the program may be in the middle of a message")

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


def in_signal_handler() -> bool:
    """Whether the caller runs inside the program's handler of SIGINT or SIGTERM."""
    signal = sys.modules.get("signal")
    if signal is None:
        return False
    handlers = (signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM))
    codes = [getattr(getattr(each, "func", each), "__code__", None) for each in handlers]
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code not in codes:
        frame = frame.f_back
    return frame is not None


@atexit.register
def _at_exit() -> None:
    cause = getattr(sys, "last_value", None) or sys.exception() or UNFINISHED
    for driver in list(_open):
        driver.at_exit(cause)
    log.at_exit()


def _after_fork() -> None:
    log.after_fork()
    for driver in list(_open):
        driver.after_fork()
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
