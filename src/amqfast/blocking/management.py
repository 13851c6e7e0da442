"""Managing a broker by messages."""

import math
from datetime import datetime
from typing import Any

from amqfast.blocking._driver import Driver
from amqfast.blocking.base import Closable
from amqfast.destinations import Destination
from amqfast.management import QueueInfo, Subscription
from amqfast.management._manager import Manager


class Management(Closable):
    """Questions and orders to the broker, without JMX or HTTP. Threads may share it.

    A `queue` is the exact name of one that exists: wildcards and composites are a `ValueError`,
    and an unknown name is a `ManagementError`. If the link breaks, a question is asked again, and
    an order raises `OutcomeUnknown`.
    """

    def __init__(self, driver: Driver, address: str | None) -> None:
        self._core = Manager(driver.connection, address)
        super().__init__(driver, self._core)

    def attribute(self, resource: str, name: str) -> Any:
        """An attribute of an Artemis resource such as `broker`, `queue.NAME` or `address.NAME`."""
        return self._driver.run(self._core.attribute(resource, name))

    def invoke(self, resource: str, operation: str, *args: object) -> Any:
        """Call an operation of an Artemis resource. The arguments and the result travel as JSON."""
        return self._driver.run(self._core.invoke(resource, operation, args))

    def queues(self) -> list[QueueInfo]:
        """All queues but the temporary ones, by name. Classic's counts need its plugin."""
        return self._driver.run(self._core.queues())

    def subscriptions(self) -> list[Subscription]:
        """Durable subscriptions: all on Artemis, with their backlog; the active ones on Classic."""
        return self._driver.run(self._core.subscriptions())

    def message_count(self, queue: Destination | str) -> int:
        """The messages in a queue, with those that consumers hold. Classic needs its plugin."""
        return self._driver.run(self._core.message_count(queue))

    def remove_message(self, queue: Destination | str, message_id: str) -> bool:
        """Delete the message with the id that `send` returned. False if it is not in the queue.

        Raises `ManagementError` if a consumer holds it, or if Classic's paging may be hiding it.
        """
        return self._driver.run(self._core.remove_message(queue, message_id))

    def purge(self, queue: Destination | str) -> int:
        """Delete the messages now in a queue, and count them. Those that consumers hold stay."""
        return self._driver.run(self._core.purge(queue), math.inf)

    def broker_time(self) -> datetime:
        """The time by the broker's clock, which sets each message's `broker_in_time`."""
        return self._driver.run(self._core.broker_time())
