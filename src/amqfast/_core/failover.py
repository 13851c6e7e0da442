"""Which broker to try next, and when."""

import os
from collections import deque

from amqfast._wire.structures import ConnectionControl
from amqfast.url import Endpoint, Target, parse_cluster


def _chance() -> float:
    return int.from_bytes(os.urandom(4)) / 2**32


class Failover:
    """Goes round the addresses, with a growing pause after each round."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._pushed: tuple[Endpoint, ...] = ()
        self._round: deque[Endpoint] = deque()
        self.rounds = 0

    @property
    def left_in_round(self) -> int:
        return len(self._round)

    def next_endpoint(self) -> Endpoint:
        if not self._round:
            self.rounds += 1
            given = self._target.endpoints
            known = [
                *given,
                *(new for new in self._pushed if not any(_same(new, old) for old in given)),
            ]
            if self._target.randomize:
                fixed = 1 if self._target.priority_backup else 0
                known[fixed:] = sorted(known[fixed:], key=lambda _: _chance())
            self._round.extend(known)
        return self._round.popleft()

    def pause(self) -> float:
        if self._round:
            return 0
        target = self._target
        grown = target.initial_delay * min(target.backoff, 1e3) ** min(max(self.rounds - 1, 0), 64)
        # Jitter keeps clients that lost one broker together from coming back together.
        return min(grown, target.max_delay) * (1 + _chance()) / 2

    def has_used(self, rounds: int | None) -> bool:
        return rounds is not None and not self._round and self.rounds >= rounds

    def succeeded(self) -> None:
        self._round.clear()
        self.rounds = 0

    def steer(self, control: ConnectionControl, current: Endpoint) -> bool:
        """Learn the addresses that a cluster pushes. True if it wants us on another one now."""
        target = self._target
        if not (target.failover and target.follow_cluster):
            return False

        def usable(text: str | None) -> tuple[Endpoint, ...]:
            return tuple(
                endpoint
                for endpoint in parse_cluster(text or "", target)
                if endpoint.tls or not any(given.tls for given in target.endpoints)
            )

        cluster = usable(control.connected_brokers)
        self._pushed = cluster or self._pushed
        wanted = usable(control.reconnect_to) or (cluster if control.rebalance_connection else ())
        if not (wanted and target.rebalance) or _same(wanted[0], current):
            return False
        self._round = deque(wanted[:1])
        return True


def _same(one: Endpoint, other: Endpoint) -> bool:
    return (one.host, one.port) == (other.host, other.port)
