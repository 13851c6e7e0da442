"""The operations behind both fronts' `Management`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from amqfast._control.artemis import ArtemisRequests
from amqfast._core.operations import Operation
from amqfast._core.scope import Scope
from amqfast._core.settings import OPERATION_TIMEOUT
from amqfast.destinations import Destination
from amqfast.errors import ManagementError, Timeout
from amqfast.management._artemis import Artemis
from amqfast.management._classic import Classic
from amqfast.management._names import check_message_id, one_queue
from amqfast.management._records import QueueInfo, Subscription, listing_order
from amqfast.management._statistics import Statistics

if TYPE_CHECKING:
    from amqfast._core.connection import Connection


class Channels:
    """The reply queues that a connection's managers share, so that making one costs nothing."""

    def __init__(self, connection: "Connection", address: str) -> None:
        self.requests = ArtemisRequests(connection, address)
        self.statistics = Statistics(connection)
        self.users = 0


class Manager(Scope):
    """It has no parent, which would keep every one that the program makes and forgets."""

    noun = "management object"

    def __init__(self, connection: "Connection", address: str | None) -> None:
        super().__init__(connection.engine, None)
        if address is None:
            address = self.engine.settings.management_address
        self._connection = connection
        self._address = address
        with self.engine.guard:
            connection.check()
            if address not in connection.management:
                connection.management[address] = Channels(connection, address)
            self._channels: Channels = connection.management[address]
            self._channels.users += 1
        self._artemis = Artemis(self._channels.requests)
        self._classic = Classic(connection, self._channels.statistics)

    async def attribute(self, resource: str, name: str) -> Any:
        return await (await self._requests()).attribute(resource, name)

    async def invoke(self, resource: str, operation: str, arguments: tuple[object, ...]) -> Any:
        return await (await self._requests()).invoke(resource, operation, *arguments)

    async def queues(self) -> list[QueueInfo]:
        return sorted(await (await self._broker()).queues(), key=lambda queue: queue.name)

    async def subscriptions(self) -> list[Subscription]:
        return sorted(await (await self._broker()).subscriptions(), key=listing_order)

    async def message_count(self, where: Destination | str) -> int:
        queue = one_queue(where)
        return await (await self._broker()).message_count(queue)

    async def remove_message(self, where: Destination | str, message_id: str) -> bool:
        queue = one_queue(where)
        check_message_id(message_id)
        return await (await self._broker()).remove_message(queue, message_id.strip())

    async def purge(self, where: Destination | str) -> int:
        """It may take as long as the queue needs, provided that the broker is there."""
        purging = Operation(self._purge(one_queue(where)))
        try:
            while True:
                try:
                    return await self.engine.within(OPERATION_TIMEOUT, purging)
                except Timeout:
                    if purging.done or not self.engine.hub.online:
                        raise
        finally:
            purging.interrupt(Timeout("the wait was abandoned"))

    async def _purge(self, queue: Destination) -> int:
        return await (await self._broker()).purge(queue)

    async def broker_time(self) -> datetime:
        self.check()
        return datetime.fromtimestamp(await self._channels.statistics.broker_time() / 1000, UTC)

    async def wind_down(self) -> None:
        self._channels.users -= 1
        if not self._channels.users:
            del self._connection.management[self._address]
            self._channels.requests.close()
            self._channels.statistics.close()

    async def _broker(self) -> Artemis | Classic:
        self.check()
        await self.engine.online()
        return self._artemis if self.engine.kind == "artemis" else self._classic

    async def _requests(self) -> ArtemisRequests:
        if await self._broker() is self._classic:
            raise ManagementError(
                "this broker is ActiveMQ Classic, whose attributes and operations can be reached"
                " only through JMX: Artemis alone answers such requests as messages"
            )
        return self._channels.requests
