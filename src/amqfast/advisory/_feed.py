"""One unbroken run of events from a broker: a replay, and then what happens."""

from collections.abc import Callable

from amqfast._core.connection import Connection
from amqfast._core.operations import Completion
from amqfast._core.session import Session
from amqfast._core.sink import Sink
from amqfast._core.subscription import Subscription
from amqfast.advisory._interest import Interest
from amqfast.advisory._ledger import Ledger
from amqfast.errors import AdvisoriesUnavailable, Error, PermissionDenied


class AdvisoriesDenied(AdvisoriesUnavailable, PermissionDenied):
    """This user may not read a topic that the events come from. The text names it."""


class Feed:
    """Writes to `ledger` until it is closed.

    `on_gap` hears why it may have missed events, and `on_fault` of an exception that nobody awaits.
    """

    def __init__(
        self,
        connection: Connection,
        interest: Interest,
        ledger: Ledger,
        on_gap: Callable[[str], None],
        on_fault: Callable[[Exception], None],
        flowing: Completion[None],
    ) -> None:
        self.connection = connection
        self.engine = connection.engine
        self.interest = interest
        self.ledger = ledger
        self.on_gap = on_gap
        self.on_fault = on_fault
        self.flowing = flowing  # to be completed once it is plain that events will come
        self.session = Session(connection, "auto", transacted=False)
        self.prepare()

    def prepare(self) -> None:
        """Set up whatever `close` needs."""

    async def replay(self) -> None:
        """Subscribe, and return when the ledger holds what exists."""
        raise NotImplementedError

    async def subscribe(self, sink: Sink) -> Subscription:
        subscription = Subscription(self.session, sink, self._ended)
        await subscription.open()
        return subscription

    def close(self) -> None:
        self.session.begin_closing()

    def _ended(self, error: Error | None) -> None:
        if not self.engine.ended.done:
            self.on_gap(str(error))
