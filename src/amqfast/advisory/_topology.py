"""What exists at the broker. The ledger is the model, so an event costs nothing more."""

from typing import Any, NamedTuple

from amqfast._core.connection import Connection
from amqfast._core.mailbox import Mailbox
from amqfast.advisory import events
from amqfast.advisory._event import Event
from amqfast.advisory._interest import Interest
from amqfast.advisory._ledger import Ledger
from amqfast.advisory._watch import Watch

_STARTS = (
    events.ConnectionOpened,
    events.ConsumerStarted,
    events.ProducerStarted,
    events.DestinationAdded,
)


class Snapshot(NamedTuple):
    """What existed at one moment, each as the event that started it.

    All have `client_id`, `user` and `address`. `synced` is false if events have been missed since
    this picture was taken, and the new one isn't complete yet.
    """

    connections: tuple[events.ConnectionOpened, ...]
    consumers: tuple[events.ConsumerStarted, ...]
    producers: tuple[events.ProducerStarted, ...]
    destinations: tuple[events.DestinationAdded, ...]
    synced: bool


class _Nowhere(Mailbox[Event]):
    def put(self, item: Event) -> int:
        return 0


class Model(Watch):
    noun = "topology"

    def __init__(self, connection: Connection) -> None:
        interest = Interest(_STARTS, None, state_only=True)
        super().__init__(connection, interest, _Nowhere(connection.engine.guard))
        self._last_complete: list[Event] = []

    def new_ledger(self) -> Ledger:
        return Ledger(self.mailbox, frozenset(), None)

    def break_off(self, reason: str, pause: float = 0) -> None:
        if self.ledger.synced:
            self._last_complete = self.ledger.starts()
        super().break_off(reason, pause)

    def snapshot(self) -> Snapshot:
        with self.engine.guard:
            self.check()
            if synced := self.ledger.synced:
                self._last_complete = []
            starts = self.ledger.starts() if synced else self._last_complete
        groups: dict[type[Event], list[Any]] = {kind: [] for kind in _STARTS}
        for start in starts:
            groups[type(start)].append(start)
        connections, consumers, producers, destinations = map(tuple, groups.values())
        return Snapshot(connections, consumers, producers, destinations, synced)


class TopologyFacts:
    """The members of `Topology` that never wait, and so are the same in both fronts."""

    _core: Model

    @property
    def synced(self) -> bool:
        """False from a break in the events until the broker has replayed its state."""
        return self._core.ledger.synced

    def snapshot(self) -> Snapshot:
        """An immutable view of the present; while not `synced`, of the last complete picture."""
        return self._core.snapshot()


async def open_topology(connection: Connection) -> Model:
    return await Model(connection).open()
