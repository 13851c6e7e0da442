from collections.abc import Callable
from typing import final

from amqfast._core.guard import Guard
from amqfast._core.mailbox import Mailbox
from amqfast.advisory._event import Event

@final
class Backlog(Mailbox[Event]):
    def __init__(self, guard: Guard, limit: int, on_overflow: Callable[[], object]) -> None: ...
    def begin_replay(self) -> bool: ...
