"""Requests that an operation waits for, and what becomes of each when its link breaks."""

from collections.abc import Generator
from typing import Literal

from amqfast._core.hub import Hub, Request
from amqfast._core.mailbox import Signal
from amqfast._core.operations import Completion
from amqfast._wire.structures import Command
from amqfast.errors import ConnectionLost

# "repeat" it on the next link; it is "done", since what it ends dies with the link; or "fail".
OnLoss = Literal["repeat", "done", "fail"]


class Question(Request):
    """Awaiting it gives the answer. If the wait is interrupted, it is never sent again."""

    __slots__ = ("_hub", "_on_loss", "answer", "repeated")

    def __init__(self, hub: Hub, command: Command, on_loss: OnLoss) -> None:
        super().__init__(command)
        self._hub = hub
        self._on_loss = on_loss
        self.answer: Completion[None] = Completion()
        self.repeated = False

    def answered(self, error: BaseException | None) -> int:
        if error is None:
            self.answer.succeed(None)
        else:
            self.answer.fail(error)
        return 0

    def survives_link(self) -> bool:
        if self._on_loss == "repeat":
            self.repeated = self.written
            return True
        self.answered(None if self._on_loss == "done" else ConnectionLost("the link was lost"))
        return False

    def __await__(self) -> Generator[Signal, None, None]:
        try:
            yield from self.answer.__await__()
        finally:
            if not self.answer.done:
                self._hub.withdraw(self)
