"""Reaching all of a Classic queue, of which the broker keeps only the head in memory.

Classic reads on from its store only while few of the messages in memory lack a consumer, and only
when something wakes the queue. So the messages that a selector passes over go to a second consumer.
That one never looks at them, and they return unmarked when it closes.
"""

import time

import amqfast
from amqfast import Message
from amqfast.cli._selection import Selection, all_of

NO_TELLING = (
    "Classic hands over only what fits in its memory (memoryLimit, maxBrowsePageSize), and without"
    " its statistics plugin there is no telling whether that was the whole queue"
)
_UNLIMITED = 2**30
_LULL = 0.005


def depth(selection: Selection) -> int | None:
    """The number of messages in the whole queue, if the broker will say."""
    try:
        with selection.conn.management() as management:
            return management.message_count(selection.queue)
    except (amqfast.ManagementError, amqfast.PermissionDenied, amqfast.Timeout):
        return None


def arrived_by_now(conn: amqfast.Connection) -> str:
    """A condition for messages that are in the broker already, by its own clock if possible."""
    try:
        with conn.management() as management:
            now = management.broker_time().timestamp()
    except amqfast.PermissionDenied:
        now = time.time()
    return f"JMSActiveMQBrokerInTime <= {round(now * 1000)}"


class DeepReader:
    """Takes the selected messages that were there at `cutoff`, however deep they lie.

    With a `prefetch`, the caller consumes them as it goes. Without, it holds them to the end.
    """

    def __init__(
        self, selection: Selection, cutoff: str, session: amqfast.Session, prefetch: int | None
    ) -> None:
        self._selection = selection
        self._cutoff = cutoff
        self._depth = depth(selection)
        self._aside = selection.conn.session("individual")
        self._holder: amqfast.Consumer | None = None
        self._released = False
        self._taken = 0
        self._passed_over = 0
        self._swept = 0
        self._consuming = prefetch is not None
        self._received_before = selection.conn.stats.received
        self._consumer = session.consumer(
            selection.queue, selector=selection.narrowed(cutoff).selector, prefetch=prefetch
        )

    def take(self, wait: bool = True) -> Message | None:
        """The next message. `None` is the end, or without `wait` only a lull."""
        message = self._consumer.receive(_LULL)
        while message is None and wait:
            more = self._page_in() or self._release()
            message = self._consumer.receive(_LULL)
            if not more:
                break
        self._taken += message is not None
        return message

    def _page_in(self) -> bool:
        conn, queue, selector = self._selection
        before = conn.stats.received
        if selector and self._holder is None:
            others = all_of(self._cutoff, f"NOT ({selector}) OR ({selector}) IS NULL")
            self._holder = self._aside.consumer(queue, selector=others, prefetch=_UNLIMITED)
        # A new consumer wakes the queue cheaply. A browser costs the broker a pass over all that
        # is in memory, but its end proves that the broker has had its turn.
        self._aside.consumer(queue, selector="FALSE").close()
        if conn.stats.received == before:
            time.sleep(_LULL)
            conn.ping()
        if conn.stats.received == before:
            list(self._aside.browse(queue, selector="FALSE"))
        return conn.stats.received > before

    def _release(self) -> bool:
        """Return what was passed over.

        A message group has one consumer, so the two can block each other. Browsers get past that.
        """
        if self._holder is None or self._released:
            return False
        self._released = True
        received = self._selection.conn.stats.received - self._received_before
        self._passed_over = max(received - self._taken, 0)
        self._holder.close()
        everything = self._selection._replace(selector=self._cutoff)
        if everything.narrowed("JMSXGroupID IS NOT NULL").any():
            self._swept = _sweep(everything) + self._gone
        return True

    @property
    def _gone(self) -> int:
        return self._taken if self._consuming else 0

    def unreached(self) -> int | None:
        """At the end: how many messages were never looked at. `None` if there is no telling."""
        looked_at = max(self._taken + self._passed_over, self._swept)
        in_memory = looked_at - self._gone
        now = None if self._depth is None else depth(self._selection)
        if self._depth is None or now is None:
            return None if in_memory else 0
        return max(min(self._depth - looked_at, now - in_memory), 0)


def _sweep(selection: Selection) -> int:
    """Bring a queue into memory by browsing on from the newest message seen, and count it."""
    seen: set[str] = set()
    newest, count = 0, -1
    with selection.conn.session() as session:
        while len(seen) > count:
            count = len(seen)
            selector = selection.narrowed(f"JMSActiveMQBrokerInTime >= {newest}").selector
            for message in session.browse(selection.queue, selector=selector):
                seen.add(message.id)
                newest = max(newest, message.unpack().broker_in_time)
    return count


def explain_unreached(count: int) -> str:
    return (
        f"{count:,} of the messages were out of reach: other consumers hold them, or they don't"
        " fit in the broker's memory (memoryLimit)"
    )
