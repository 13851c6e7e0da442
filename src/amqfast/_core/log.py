"""The `amqfast` logger. Importing `logging` takes longer than connecting, so it waits its turn.

Callers hold a connection's guard, and a handler may be slow or may itself send on that connection.
So handlers run on a thread of their own, for which a caller waits only a moment.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable
from contextvars import copy_context
from functools import partial

from amqfast.text import printable

_PATIENCE = 0.5
_LONGEST_BACKLOG = 10_000


def info(text: str, *values: object) -> None:
    # A program that hasn't imported logging has no handler that wants this level.
    if "logging" in sys.modules:
        _log(20, text, values)


def warning(text: str, *values: object) -> None:
    _log(30, text, values)


def error(text: str, *values: object, cause: BaseException | None = None) -> None:
    _log(40, text, values, cause)


def _log(
    level: int, text: str, values: tuple[object, ...], cause: BaseException | None = None
) -> None:
    import logging

    logger = logging.getLogger("amqfast")
    if not logger.isEnabledFor(level):
        return
    # Names and causes are other people's text, and logs end up on terminals.
    shown = tuple(each if isinstance(each, int | float) else printable(each) for each in values)
    file, line, function, _ = logger.findCaller(stacklevel=3)
    raised = None if cause is None else (type(cause), cause, cause.__traceback__)
    record = logger.makeRecord(logger.name, level, file, line, text, shown, raised, function)
    _scribe.hand_over(partial(copy_context().run, logger.handle, record))


class _Scribe:
    """Has a thread only while there is something to write."""

    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self._backlog: deque[Callable[[], None]] = deque(maxlen=_LONGEST_BACKLOG)
        self._busy = threading.Lock()

    def hand_over(self, write: Callable[[], None]) -> None:
        self._backlog.append(write)
        if self._busy.locked():
            return
        thread = threading.Thread(target=self._write, name="amqfast-log", daemon=True)
        try:
            thread.start()
        except RuntimeError:  # the interpreter is exiting
            self._write()
        else:
            thread.join(_PATIENCE)

    def finish(self) -> None:
        """Give slow handlers a last chance."""
        if self._busy.acquire(timeout=_PATIENCE):
            self._busy.release()
            self._write()

    def _write(self) -> None:
        while self._backlog and self._busy.acquire(blocking=False):
            try:
                while self._backlog:
                    self._backlog.popleft()()
            finally:
                self._busy.release()


_scribe = _Scribe()
at_exit, after_fork = _scribe.finish, _scribe.start_afresh
