"""The management calls on Classic, made of advisories, statistics, browsing and consuming."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from amqfast.destinations import Destination, Queue
from amqfast.errors import AdvisoriesUnavailable, ManagementError, PermissionDenied
from amqfast.management._inventory import active_subscriptions, queue_names
from amqfast.management._names import held_by_consumer, no_such_queue
from amqfast.management._records import QueueInfo, Subscription
from amqfast.management._statistics import Statistics
from amqfast.management._sweeping import Sweeper
from amqfast.management.memory import SURELY_IN_MEMORY
from amqfast.text import quoted

if TYPE_CHECKING:
    from amqfast._core.connection import Connection

# Other consumers change the queue while we look.
_ATTEMPTS = 3
_NO_PLUGIN = "the broker lacks the statistics plugin (<statisticsBrokerPlugin/> in its <plugins>)"


class Classic:
    def __init__(self, connection: "Connection", statistics: Statistics) -> None:
        self._connection = connection
        self._statistics = statistics

    async def queues(self) -> list[QueueInfo]:
        counted = await self._counted(Queue(">"))
        if counted is not None:
            return counted
        return [QueueInfo(name) for name in await queue_names(self._connection)]

    async def subscriptions(self) -> list[Subscription]:
        return await active_subscriptions(self._connection)

    async def message_count(self, queue: Destination) -> int:
        counted = await self._statistics.queues(queue)
        if counted is None:
            raise ManagementError(f"can't count the messages in {queue}: {_NO_PLUGIN}")
        return _among(counted, queue).depth or 0

    async def remove_message(self, queue: Destination, message_id: str) -> bool:
        await self._locate(queue)
        selector = f"JMSMessageID = {quoted(message_id)}"
        with self._sweeper(queue) as sweeper:
            if await sweeper.take(selector):
                return True
            for _ in range(_ATTEMPTS):
                counts = await self._counts(queue)
                shown = await sweeper.look()
                if message_id not in shown and await _is_everything(shown, counts, sweeper):
                    return False
                if await sweeper.take(selector):  # browsing has paged more of the queue in
                    return True
                after = await self._counts(queue)
                if counts is None or after is None or after.dequeued == counts.dequeued:
                    break
            if message_id in shown or await sweeper.look(selector):
                raise held_by_consumer(queue, message_id)
        raise ManagementError(
            f"can't tell whether {message_id} is in {queue}: it isn't among the first"
            f" {len(shown):,} messages, and the broker pages no more of them in (maxPageSize,"
            " maxBrowsePageSize, memoryLimit)" + (f"; {_NO_PLUGIN}" if counts is None else "")
        )

    async def purge(self, queue: Destination) -> int:
        await self._locate(queue)
        before = await self._counts(queue)
        # What arrives from now on is not ours to remove, so a busy producer can't prolong this.
        selector = f"JMSActiveMQBrokerInTime <= {await self._statistics.broker_time()}"
        removed = fruitless = 0
        with self._sweeper(queue) as sweeper:
            while fruitless < _ATTEMPTS:
                taken = await sweeper.take(selector)
                removed += taken
                after = await self._counts(queue)
                if before is None or after is None:
                    if not await sweeper.look(selector):
                        return removed
                elif _waiting(after) <= (after.enqueued or 0) - (before.enqueued or 0):
                    return removed
                fruitless += not taken
        raise ManagementError(
            f"removed {removed:,} messages from {queue}, but others are left: a consumer holds"
            " them or has the sole right to them, as an exclusive one or a group's owner does"
        )

    async def _locate(self, queue: Destination) -> None:
        """Check that consuming from `queue` would neither create it nor reach into another."""
        nearby = await self._counted(queue)
        if nearby is None and not queue.is_temporary:
            with suppress(AdvisoriesUnavailable, PermissionDenied):
                nearby = [QueueInfo(name) for name in await queue_names(self._connection)]
        if nearby is not None:
            _among(nearby, queue)
        for other in nearby or ():
            if other.name != queue.name and other.depth != 0 and Queue(other.name).covers(queue):
                raise ManagementError(
                    f"the broker has a queue that is really named {other.name!r}, whose messages"
                    f" would be taken along with those of {queue}"
                )

    async def _counted(self, pattern: Destination) -> list[QueueInfo] | None:
        try:
            return await self._statistics.queues(pattern)
        except PermissionDenied:
            return None

    async def _counts(self, queue: Destination) -> QueueInfo | None:
        counted = await self._counted(queue)
        return None if counted is None else _among(counted, queue)

    @contextmanager
    def _sweeper(self, queue: Destination) -> Iterator[Sweeper]:
        sweeper = Sweeper(self._connection, queue)
        try:
            yield sweeper
        finally:
            sweeper.begin_closing()


def _among(queues: list[QueueInfo], queue: Destination) -> QueueInfo:
    for info in queues:
        if info.name == queue.name:
            return info
    raise no_such_queue(queue)


def _waiting(counts: QueueInfo) -> int:
    return (counts.depth or 0) - (counts.in_flight or 0)


async def _is_everything(shown: dict[str, int], before: QueueInfo | None, sweeper: Sweeper) -> bool:
    """Whether a browse showed the whole queue. The broker doesn't say when it cuts one short."""
    if before is not None:
        return len(shown) >= (before.depth or 0)
    if sum(shown.values()) > SURELY_IN_MEMORY:
        return False
    # The browse limit counts only the messages that match.
    others = f"JMSMessageID NOT IN ({', '.join(map(quoted, shown))})"
    return not shown or not await sweeper.look(others)
