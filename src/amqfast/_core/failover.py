"""Which broker to try next, when, and when to give up."""

import math
import os
from collections import deque
from collections.abc import Callable

from amqfast._core.settings import Settings
from amqfast._wire.structures import ConnectionControl
from amqfast.errors import ConnectError, Error
from amqfast.url import Endpoint, parse_cluster

# A broker that lets us in and throws us out again, over and over, gets a few visits a second.
_FLAPS_ALLOWED = 10
_FLAP_PERIOD = 0.25
_SHORTEST_DELAY = 0.001


def _chance() -> float:
    return int.from_bytes(os.urandom(4)) / 2**32


class Failover:
    """Goes round the addresses, with a growing pause after each round."""

    def __init__(self, settings: Settings, clock: Callable[[], float]) -> None:
        self._settings = settings
        self._target = settings.target
        self._clock = clock
        self._pushed: tuple[Endpoint, ...] = ()
        self._round: deque[Endpoint] = deque()
        self._deadline = clock() + settings.timeout
        self._failures: dict[Endpoint, Error] = {}
        self._connected_at: float | None = None
        self._flaps = 0
        self.rounds = 0

    def next_attempt(self) -> tuple[Endpoint, float]:
        """An address, and the seconds that it gets to let us in."""
        if not self._round:
            self.rounds += 1
            self._round.extend(self._new_round())
        share = (self._deadline - self._clock()) / len(self._round)
        endpoint = self._round.popleft()
        return endpoint, min(endpoint.connect_timeout or self._settings.timeout, share)

    def succeeded(self) -> None:
        self._round.clear()
        self._failures.clear()
        self._connected_at = self._clock()
        self._deadline = math.inf
        self.rounds = 0

    def lost(self) -> None:
        assert self._connected_at is not None
        brief = self._clock() - self._connected_at < _FLAP_PERIOD
        self._flaps = self._flaps + 1 if brief else 0

    def failed(self, endpoint: Endpoint, error: Error, *, timed_out: bool) -> None:
        # An attempt that the deadline cut short says less than the one before.
        if not (timed_out and endpoint in self._failures and self._connected_at is None):
            self._failures[endpoint] = error

    def summary(self) -> Error:
        """Why each address has failed since the last link."""
        errors = list(self._failures.values())
        return errors[0] if len(errors) == 1 else ConnectError("; ".join(map(str, errors)))

    def pause(self) -> float | None:
        """Seconds until the next attempt, or `None` if there will be none."""
        left = self._deadline - self._clock()
        if self._round:
            return 0 if left > 0 else None
        if self.rounds >= self._most_rounds():
            return None
        target = self._target
        growth = target.backoff ** min(max(self.rounds - 1, 0), 64)
        grown = max(target.initial_delay, _SHORTEST_DELAY) * growth
        # Jitter keeps clients that lost one broker together from coming back together.
        pause = min(grown, max(target.max_delay, _SHORTEST_DELAY)) * (1 + _chance()) / 2
        if self._flaps > _FLAPS_ALLOWED:
            pause = max(pause, _FLAP_PERIOD)
        # The first connect keeps a little of its time for one last round.
        spare = left - min(self._settings.timeout / 10, 1)
        return min(pause, spare) if spare > 0 else None

    def learn(self, control: ConnectionControl, current: Endpoint) -> Endpoint | None:
        """Note the addresses that a cluster pushes. Gives the one that it wants us to move to."""
        target = self._target
        if not (target.failover and target.follow_cluster):
            return None
        cluster = parse_cluster(control.connected_brokers or "", target)
        self._pushed = cluster or self._pushed
        wanted = parse_cluster(control.reconnect_to or "", target)
        wanted = wanted or (cluster if control.rebalance_connection else ())
        if wanted and target.rebalance and wanted[0].url != current.url:
            return wanted[0]
        return None

    def prefer(self, endpoint: Endpoint) -> None:
        self._round.appendleft(endpoint)

    def _new_round(self) -> list[Endpoint]:
        target = self._target
        known = list(dict.fromkeys([*target.endpoints, *self._pushed]))
        if target.randomize:
            fixed = 1 if target.priority_backup else 0
            known[fixed:] = sorted(known[fixed:], key=lambda _: _chance())
        return known

    def _most_rounds(self) -> float:
        target = self._target
        if self._connected_at is None and target.startup_attempts is not None:
            return target.startup_attempts
        if self._connected_at is None and not target.failover:
            return 1
        return math.inf if target.max_attempts is None else target.max_attempts
