"""The management calls on Artemis."""

import re
from typing import Any

from amqfast._control.artemis import ArtemisRequests, client_id_and_name
from amqfast.destinations import Destination
from amqfast.errors import ManagementError
from amqfast.management._names import held_by_consumer, no_such_queue
from amqfast.management._records import QueueInfo, Subscription
from amqfast.text import quoted

_UNKNOWN_RESOURCE = "AMQ229067"
# A message from another protocol is shown to OpenWire under the node's id and its own number.
_FOREIGN_ID = re.compile(r"ID:([0-9a-f-]{36}):-1:-1:(\d{1,10}):(\d{1,10})")
_WAYS_OUT = ("messagesAcked", "messagesExpired", "messagesKilled")
_JAVA_INT_MAX = 2**31 - 1


class Artemis:
    def __init__(self, requests: ArtemisRequests) -> None:
        self._requests = requests

    async def queues(self) -> list[QueueInfo]:
        return [
            QueueInfo(
                row["name"],
                depth=int(row["messageCount"]),
                enqueued=int(row["messagesAdded"]),
                dequeued=sum(int(row[way]) for way in _WAYS_OUT),
                consumers=int(row["consumerCount"]),
                in_flight=int(row["deliveringCount"]),
            )
            for row in await self._rows("ANYCAST")
        ]

    async def subscriptions(self) -> list[Subscription]:
        return [
            Subscription(
                row["address"],
                *client_id_and_name(row["name"]),
                selector=row["filter"] or None,
                backlog=int(row["messageCount"]),
                active=int(row["consumerCount"]) > 0,
            )
            for row in await self._rows("MULTICAST")
            if row["durable"] == "true"
        ]

    async def message_count(self, queue: Destination) -> int:
        return int(await self._requests.attribute(await self._locate(queue), "MessageCount"))

    async def remove_message(self, queue: Destination, message_id: str) -> bool:
        resource = await self._locate(queue)
        number = await self._foreign_number(message_id)
        if await self._remove(resource, message_id, number):
            return True
        for message in await self._in_flight(resource):
            if message_id in (message.get("__HDR_MESSAGE_ID"), message.get("userID")) or (
                number is not None and message.get("messageID") == number
            ):
                raise held_by_consumer(queue, message_id)
        # A consumer may have given it back between the two questions.
        return await self._remove(resource, message_id, number)

    async def purge(self, queue: Destination) -> int:
        return int(await self._requests.invoke(await self._locate(queue), "removeAllMessages"))

    async def _locate(self, queue: Destination) -> str:
        """The resource name of a queue that exists. It may be written `address::queue`."""
        address, _, name = queue.name.rpartition("::")
        resource = f"queue.{name}"
        try:
            actual = await self._requests.invoke(resource, "getAddress", repeatable=True)
        except ManagementError as error:
            if _UNKNOWN_RESOURCE in str(error):
                raise no_such_queue(queue) from None
            raise
        if address and address != actual:
            raise no_such_queue(queue)
        return resource

    async def _rows(self, routing_type: str) -> list[dict[str, str]]:
        return [
            row
            for row in await self._requests.rows("listQueues", "routingType", routing_type)
            if row["temporary"] != "true" and row.get("internalQueue") != "true"
        ]

    async def _foreign_number(self, message_id: str) -> int | None:
        foreign = _FOREIGN_ID.fullmatch(message_id)
        if foreign is None or foreign[1] != await self._requests.attribute("broker", "NodeID"):
            return None
        return int(foreign[2]) * _JAVA_INT_MAX + int(foreign[3])

    async def _remove(self, resource: str, message_id: str, number: int | None) -> bool:
        if number is not None and await self._requests.invoke(resource, "removeMessage", number):
            return True
        # The id of an OpenWire sender, or of a sender that uses Artemis's own JMS client.
        matching = f"__HDR_MESSAGE_ID = {quoted(message_id)} OR AMQUserID = {quoted(message_id)}"
        return bool(await self._requests.invoke(resource, "removeMessages", matching))

    async def _in_flight(self, resource: str) -> list[dict[str, Any]]:
        consumers = await self._requests.listing(resource, "listDeliveringMessagesAsJSON")
        return [message for consumer in consumers for message in consumer["elements"]]
