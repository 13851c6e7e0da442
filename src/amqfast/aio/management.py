"""Managing a broker by messages."""

import math
from collections.abc import Generator
from datetime import datetime
from typing import Any, Self

from amqfast.aio._driver import Driver
from amqfast.aio.base import Closable
from amqfast.destinations import Destination
from amqfast.management import QueueInfo, Subscription
from amqfast.management._manager import Manager


class Management(Closable):
    """As the blocking `Management`. It is ready at once; awaiting it gives itself."""

    def __init__(self, driver: Driver, address: str | None) -> None:
        self._core = Manager(driver.connection, address)
        super().__init__(driver, self._core)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def attribute(self, resource: str, name: str) -> Any:
        """An attribute of an Artemis resource."""
        return await self._driver.run(self._core.attribute(resource, name))

    async def invoke(self, resource: str, operation: str, *args: object) -> Any:
        """Call an operation of an Artemis resource."""
        return await self._driver.run(self._core.invoke(resource, operation, args))

    async def queues(self) -> list[QueueInfo]:
        """All queues but the temporary ones, by name."""
        return await self._driver.run(self._core.queues())

    async def subscriptions(self) -> list[Subscription]:
        """Durable subscriptions: all on Artemis, the active ones on Classic."""
        return await self._driver.run(self._core.subscriptions())

    async def message_count(self, queue: Destination | str) -> int:
        """The number of messages in a queue."""
        return await self._driver.run(self._core.message_count(queue))

    async def remove_message(self, queue: Destination | str, message_id: str) -> bool:
        """Delete one message. False if it is not in the queue."""
        return await self._driver.run(self._core.remove_message(queue, message_id))

    async def purge(self, queue: Destination | str) -> int:
        """Delete the messages now in a queue, and count them."""
        return await self._driver.run(self._core.purge(queue), math.inf)

    async def broker_time(self) -> datetime:
        """The time by the broker's clock, which sets each message's `broker_in_time`."""
        return await self._driver.run(self._core.broker_time())
