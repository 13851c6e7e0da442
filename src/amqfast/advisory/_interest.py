"""Which events a watcher wants."""

from collections.abc import Iterable

from amqfast.advisory import events
from amqfast.advisory._event import Event
from amqfast.destinations import Destination, as_destination, overlap

Kind = type[Event]

_ALL = [
    kind for kind in vars(events).values() if isinstance(kind, type) and issubclass(kind, Event)
]
_MARKS = frozenset({events.Synced, events.Gap})
_CONCRETE = frozenset(_ALL) - {kind.__base__ for kind in _ALL} - _MARKS
_VERDICTS_KEPT = 4096


def concrete(kind: Kind) -> frozenset[Kind]:
    """The classes of the events that are instances of `kind`, without `Synced` and `Gap`."""
    return frozenset(each for each in _CONCRETE if issubclass(each, kind))


class Interest:
    """`named` are the classes and families that were asked for, and `kinds` their members."""

    def __init__(
        self, kinds: Iterable[Kind], destination: Destination | str | None, state_only: bool = False
    ) -> None:
        self.state_only = state_only  # what exists matters, so polling will do for lack of events
        given = list(kinds)
        for kind in given:
            if not (isinstance(kind, type) and issubclass(kind, Event)):
                raise TypeError(
                    f"a kind is a class of amqfast.advisory, such as ConsumerEvent, not {kind!r};"
                    " a destination goes in destination="
                )
        self.destination = None if destination is None else as_destination(destination)
        self.named = [kind for kind in given if kind is not Event and kind not in _MARKS]
        self.kinds = frozenset[Kind]().union(*map(concrete, self.named))
        if state_only:
            self.named = []  # a broker that lacks one kind still has the others
        if not given or Event in given:
            self.kinds |= {k for k in _CONCRETE if destination is None or "destination" in k.fields}
        self._verdicts: dict[Destination | None, bool] = {None: False}

    def wants(self, family: Kind) -> bool:
        return any(issubclass(kind, family) for kind in self.kinds)

    def concerns(self, event: Event) -> bool:
        """Whether an event passes the filter. Kinds that are never about a destination do."""
        if "destination" not in event.fields:
            return True
        about = event.destination
        verdict = self._verdicts.get(about)
        if verdict is None:
            if len(self._verdicts) > _VERDICTS_KEPT:
                self._verdicts = {None: False}
            assert about is not None
            assert self.destination is not None
            verdict = self._verdicts[about] = overlap(about, self.destination)
        return verdict
