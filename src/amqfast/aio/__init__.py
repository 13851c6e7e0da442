"""The asyncio front: the same classes as in `amqfast`, with `await` on whatever may wait."""

from amqfast.aio.base import Opening
from amqfast.aio.connection import Connection, connect
from amqfast.aio.session import Browser, Consumer, Producer, Session

__all__ = ["Browser", "Connection", "Consumer", "Opening", "Producer", "Session", "connect"]
