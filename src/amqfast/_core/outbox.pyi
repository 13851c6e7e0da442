from collections.abc import Mapping
from typing import Any, Literal, final

from amqfast._core.hub import Hub
from amqfast._core.mailbox import Signal
from amqfast._core.producer import Producer
from amqfast._core.transaction import Transaction
from amqfast._wire.structures import MessageFrame, ProducerInfo, TransactionId
from amqfast.errors import Error
from amqfast.url import Target

@final
class Outbox(Signal):
    failure: Error | None
    closed: Error | Literal[True] | None
    def __init__(
        self,
        hub: Hub,
        info: ProducerInfo,
        producer: Producer,
        transaction: Transaction | None,
        window: int,
        target: Target,
    ) -> None: ...
    @property
    def buffered(self) -> int: ...
    def has_room(self) -> bool: ...
    def check(self) -> int: ...
    def prepare(self, body: object, options: Mapping[str, Any], now: float = 0) -> MessageFrame: ...
    def send(self, body: object, options: Mapping[str, Any]) -> str | MessageFrame: ...
    def needs_answer(self, frame: MessageFrame) -> bool: ...
    def number(self, frame: MessageFrame) -> str: ...
    def buffer(self, frame: MessageFrame, now: float = 0) -> str: ...
    def write_batch(
        self, frames: list[MessageFrame], transaction_id: TransactionId, repeated: bool
    ) -> None: ...
