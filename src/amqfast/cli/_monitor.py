"""The live picture behind `top` and `metrics`: topology, queue counts and recent trouble."""

import threading
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self

import amqfast
from amqfast import advisory
from amqfast.cli._census import Place
from amqfast.cli._kinds import Kind, refusals

if TYPE_CHECKING:
    from amqfast.management import QueueInfo

_TROUBLE_KINDS: tuple[Kind, ...] = (
    advisory.MessageDeadLettered,
    advisory.MessageExpired,
    advisory.MessageDiscarded,
    advisory.SlowConsumer,
    advisory.FastProducer,
    advisory.DestinationFull,
)
_TROUBLES_KEPT = 10_000
_BATCH = 1024
_POLL_SHARE = 0.1  # of the broker's time, however many queues it has
_RETRY_WITHOUT_COUNTS = 60.0


class Trouble(NamedTuple):
    """How often one kind of trouble has hit one destination, and the latest case."""

    times: int
    latest: advisory.Event


class Counts(NamedTuple):
    """The broker's counts at one time, by queue name. Rates are messages a second, in and out."""

    queues: "dict[str, QueueInfo]"
    rates: dict[str, tuple[float, float]]
    taken: float


class Picture(NamedTuple):
    """All that is known at one moment."""

    snapshot: advisory.Snapshot
    stale_for: float | None
    """Seconds since the snapshot was last known to be true; `None` while it is."""
    counts: Counts | None
    """`None` if the broker gives none, or if they are out of date."""
    troubles: dict[tuple[Kind, Place], Trouble]
    """The most recent last."""
    totals: dict[Kind, int]
    """For each kind of trouble that this broker and user can have."""
    gaps: int
    """Times that trouble may have gone unseen."""


class Monitor:
    """Follows a broker on threads of its own, until the connection is closed."""

    def __init__(self, conn: amqfast.Connection, interval: float) -> None:
        self.conn = conn
        self._interval = interval
        self._topology = conn.topology()
        self._management = conn.management()
        self._true_at = time.monotonic()
        self._counts: Counts | None = None
        self._counts_expire = 0.0
        self._lock = threading.Lock()
        self._troubles: dict[tuple[Kind, Place], Trouble] = {}
        self._gaps = 0
        self._ended = threading.Event()
        refused = refusals(conn, _TROUBLE_KINDS)
        self._totals = {kind: 0 for kind in _TROUBLE_KINDS if kind not in refused}
        if self._totals:
            feed = conn.advisories(*self._totals)
            threading.Thread(target=self._follow_trouble, args=[feed], daemon=True).start()
        threading.Thread(target=self._poll, args=[self._count()], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._ended.set()

    def check(self) -> float | None:
        """`Picture.stale_for`, exact to the last call. Raises once the picture can't recover."""
        if self._topology.synced:
            self._true_at = time.monotonic()
            return None
        self._topology.snapshot()
        return time.monotonic() - self._true_at

    def picture(self) -> Picture:
        snapshot, stale_for = self._topology.snapshot(), self.check()
        if stale_for is None and not snapshot.synced:
            snapshot = self._topology.snapshot()
        # The queue for the broker's answers is ours, and would pass for a leak.
        own = self.conn.id
        snapshot = snapshot._replace(
            consumers=tuple([each for each in snapshot.consumers if each.connection_id != own]),
            destinations=tuple(
                [each for each in snapshot.destinations if each.connection_id != own]
            ),
        )
        fresh = stale_for is None and time.monotonic() < self._counts_expire
        with self._lock:
            trouble = dict(self._troubles), dict(self._totals), self._gaps
        return Picture(snapshot, stale_for, self._counts if fresh else None, *trouble)

    def forget_trouble(self, keys: list[tuple[Kind, Place]]) -> None:
        with self._lock:
            for key in keys:
                self._troubles.pop(key, None)

    def _follow_trouble(self, feed: amqfast.Advisories) -> None:
        with suppress(amqfast.Error):  # the topology ends for the same cause, and reports it
            while True:
                self._record(feed.receive_batch(_BATCH))

    def _record(self, events: list[advisory.Event]) -> None:
        keys = [
            (type(event), ("", "") if (to := event.destination) is None else (to.scheme, to.name))
            for event in events
        ]
        latest = dict(zip(keys, events, strict=True))
        with self._lock:
            for key, times in Counter(keys).items():
                if key[0] in self._totals:
                    self._totals[key[0]] += times
                    before = self._troubles.pop(key, None)
                    self._troubles[key] = Trouble(times + (before[0] if before else 0), latest[key])
                elif key[0] is advisory.Gap:
                    self._gaps += times
            if len(self._troubles) > 2 * _TROUBLES_KEPT:
                self._troubles = dict(list(self._troubles.items())[-_TROUBLES_KEPT:])

    def _poll(self, pause: float) -> None:
        while not self._ended.wait(pause):
            pause = self._count()

    def _count(self) -> float:
        """Ask for the queues' counts, and return how long to wait before asking again."""
        began, before = time.monotonic(), self._counts
        try:
            queues = self._management.queues()
        except (amqfast.PermissionDenied, amqfast.ManagementError):
            return _RETRY_WITHOUT_COUNTS
        except amqfast.Error:
            return self._interval
        if any(queue.depth is None for queue in queues):
            return _RETRY_WITHOUT_COUNTS
        now = time.monotonic()
        by_name = {queue.name: queue for queue in queues}
        self._counts = Counts(by_name, _rates(before, by_name, now) if before else {}, now)
        # An answer that waited for a reconnect says nothing of the broker's load.
        pause = max(self._interval, min((now - began) / _POLL_SHARE, 10 * self._interval))
        self._counts_expire = now + 2 * pause + 10
        return pause


def _rates(
    before: Counts, queues: "dict[str, QueueInfo]", now: float
) -> dict[str, tuple[float, float]]:
    rates, seconds = {}, now - before.taken
    for name, queue in queues.items():
        if earlier := before.queues.get(name):
            added = (queue.enqueued or 0) - (earlier.enqueued or 0)
            removed = (queue.dequeued or 0) - (earlier.dequeued or 0)
            if added >= 0 and removed >= 0:  # else the broker has started counting afresh
                rates[name] = added / seconds, removed / seconds
    return rates
