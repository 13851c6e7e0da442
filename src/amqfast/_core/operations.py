"""Operations of several steps, written once for both fronts.

An operation is a coroutine that awaits only `Completion`s and `fired(signal)`. The engine resumes
it, under the guard, as answers arrive; asyncio has no part in that. A front waits for its end.
"""

from collections.abc import Coroutine, Generator
from types import coroutine
from typing import Any, Generic, TypeVar

from amqfast._core.mailbox import Signal
from amqfast.errors import Error

T = TypeVar("T")
Steps = Coroutine[Any, Any, T]


@coroutine
def fired(signal: Signal) -> Generator[Signal, None, None]:
    """Wait until `signal` next fires."""
    yield signal


class Completion(Signal, Generic[T]):
    """A result that comes later. The first one counts."""

    __slots__ = ("_value", "done", "error")
    _value: T

    def __init__(self) -> None:
        self.done = False
        self.error: BaseException | None = None

    def is_ready(self) -> bool:
        return self.done

    def succeed(self, value: T) -> None:
        if not self.done:
            self._value, self.done = value, True
            self.fire()

    def fail(self, error: BaseException) -> None:
        if not self.done:
            self.error, self.done = error, True
            self.fire()

    def result(self) -> T:
        if self.error is not None:
            raise self.error
        return self._value

    def __await__(self) -> Generator[Signal, None, T]:
        while not self.done:
            yield self
        return self.result()


class Operation(Completion[T]):
    """A running coroutine. It starts at once."""

    __slots__ = ("_awaited", "_steps")

    def __init__(self, steps: Steps[T]) -> None:
        super().__init__()
        self._steps = steps
        self._awaited: Signal | None = None
        self._advance(None)

    def interrupt(self, error: Error) -> None:
        """Raise `error` where the operation waits, so that it can tidy up or explain.

        Steps that must run to their end are an operation of their own, which this one awaits.
        """
        if self._awaited is not None:
            self._awaited.forget(self._resume)
            self._advance(error)
            self.fail(error)

    def _resume(self) -> None:
        if self._awaited is not None:
            self._advance(None)

    def _advance(self, error: Error | None) -> None:
        self._awaited = None
        try:
            awaited = self._steps.send(None) if error is None else self._steps.throw(error)
        except StopIteration as end:
            self.succeed(end.value)
        except Exception as failure:
            self.fail(failure)
        except BaseException:
            # Ctrl-C belongs to the thread that happened to be reading, not to this operation.
            self.fail(Error("the operation was interrupted"))
            raise
        else:
            self._awaited = awaited
            awaited.waiters.append(self._resume)
