from typing import final

from _typeshed import ReadableBuffer

from amqfast._wire.message import Message
from amqfast._wire.structures import Structure

@final
class Decoder:
    producer_acks: bool
    def configure(
        self,
        version: int,
        tight: bool,
        cache: bool,
        cache_size: int,
        stack_trace: bool,
        max_frame_size: int,
    ) -> None: ...
    def writable(self) -> memoryview: ...
    def wrote(self, count: int) -> None: ...
    def feed(self, data: ReadableBuffer) -> None: ...
    def next_command(self) -> Structure | Message | None: ...

@final
class Encoder:
    @property
    def pending(self) -> int: ...
    def configure(
        self,
        version: int,
        tight: bool,
        cache: bool,
        cache_size: int,
        stack_trace: bool,
        max_frame_size: int,
    ) -> None: ...
    def encode(self, command: Structure) -> int: ...
    def take(self) -> bytes | None: ...
