"""The root of the tree: sessions, temporary destinations, and the last words to the broker."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from amqfast._core import log
from amqfast._core.engine import Engine
from amqfast._core.lane import Lane, Listener
from amqfast._core.operations import Operation
from amqfast._core.requester import Requester
from amqfast._core.scope import Scope
from amqfast._core.session import Session
from amqfast._core.settings import Settings, State, Stats
from amqfast._core.subscription import Subscription
from amqfast._wire import structures as wire
from amqfast.destinations import Destination, as_destination
from amqfast.errors import BrokerError, Error, InvalidDestination, Timeout
from amqfast.options import AckMode

D = TypeVar("D", bound=Destination)

ADD, REMOVE = 0, 1
# Ctrl-C should end a program within a second.
_HURRIED_TIMEOUT = 0.6


class Connection(Scope):
    noun = "connection"

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(Engine(settings, clock), None)
        self.engine.on_consumer_command = self._on_consumer_command
        self.subscriptions: dict[int, Subscription] = {}
        self.management: dict[str, Any] = {}  # what its managers share, by address
        self._requester: Requester | None = None

    async def open(self) -> None:
        if ignored := self.engine.settings.target.ignored:
            log.info("these options of the URL have no effect: %s", ", ".join(ignored))
        try:
            self.engine.start()
            await self.engine.connected
        except BaseException:
            self.engine.end(None)
            raise

    @property
    def stats(self) -> Stats:
        hub = self.engine.hub
        return Stats(
            hub.sent,
            hub.received,
            hub.repeated,
            hub.redelivered,
            hub.dead_lettered,
            self.engine.reconnects,
        )

    def state_listener(self, on_state: Callable[[State], object]) -> Listener:
        states = self.engine.states

        def notify(state: State) -> object:
            if state in (State.CLOSED, State.FAILED):
                states.stop()
            return on_state(state)

        def failed(state: State, error: BaseException) -> None:
            log.error("on_state raised on %s", state, cause=error)

        return Listener(Lane(self.engine.guard), states, notify, failed)

    async def session(self, ack: AckMode = "auto", *, transacted: bool = False) -> Session:
        return Session(self, ack, transacted=transacted)

    def requester(self) -> Requester:
        if self._requester is not None and self._requester.reply_queue.error is not None:
            self._requester.begin_closing()
            self._requester = None
        if self._requester is None:
            self._requester = Requester(self)
        return self._requester

    async def temporary(self, kind: type[D]) -> D:
        self.check()
        destination = kind(f"{self.engine.settings.connection_id}:{next(self.engine.numbers)}")
        temporary = _Temporary(self.engine, destination)
        await self.engine.ask(destination_info(self.engine, destination, ADD))
        self.engine.temporaries[destination] = temporary
        self.engine.resources[temporary] = None
        return destination

    async def delete(self, where: Destination | str, force: bool = False) -> None:
        self.check()
        destination = as_destination(where)
        removal = destination_info(self.engine, destination, REMOVE)
        removal.timeout = -1 if force else 0
        question = self.engine.ask(removal)
        try:
            await question
        except InvalidDestination:
            if not question.repeated:
                raise
        if temporary := self.engine.temporaries.pop(destination, None):
            self.engine.resources.pop(temporary, None)

    async def ping(self) -> float:
        await self.engine.online()
        start = time.perf_counter()
        await self.engine.ask(wire.ConnectionControl(fault_tolerant=self.engine.settings.reconnect))
        return time.perf_counter() - start

    async def until_ended(self) -> None:
        await self.engine.ended
        if self.engine.failure is not None:
            raise self.engine.failure

    async def wind_down(self) -> None:
        engine = self.engine
        try:
            await super().wind_down()
        finally:
            engine.leaving = True
            if engine.hub.online:
                await self.say_farewell(engine.id)
            engine.hub.emit(wire.ShutdownInfo())
            engine.hub.on_output()
            engine.end(None)

    async def hurry(self, closing: Operation[None]) -> None:
        engine = self.engine
        until = engine.clock() + engine.settings.close_timeout
        while True:
            before = self.unconfirmed()
            try:
                return await engine.within(_HURRIED_TIMEOUT, closing)
            except Timeout:
                # A plain `sys.exit` comes here too, and must lose nothing to a slow broker.
                if self.unconfirmed() >= before or engine.clock() >= until:
                    raise

    def overdue(self, closing: Operation[None]) -> BaseException | None:
        self.engine.leaving = True
        self.engine.end(None)
        return closing.error

    def forked(self) -> None:
        """In a child process: the socket and the acknowledgements are the parent's."""
        engine = self.engine
        engine.guard.forget_other_threads()
        engine.forked = engine.leaving = True
        with engine.guard:
            engine.end(Error("a connection doesn't survive fork: connect in the child process"))

    def _on_consumer_command(self, command: wire.MessageDispatch | wire.ConsumerControl) -> None:
        subscription = command.consumer_id and self.subscriptions.get(command.consumer_id.value)
        if not subscription:
            return
        if isinstance(command, wire.MessageDispatch):
            subscription.sink.exhausted()
        elif command.close:
            subscription.abort(BrokerError("the broker closed this consumer, probably as too slow"))
        else:
            subscription.sink.set_prefetch(max(command.prefetch, 0))
            subscription.sink.fire()


class _Temporary:
    def __init__(self, engine: Engine, destination: Destination) -> None:
        self._engine = engine
        self._destination = destination

    def restore(self) -> None:
        self._engine.hub.emit(destination_info(self._engine, self._destination, ADD))

    def link_lost(self) -> None:
        pass

    def end(self, error: Error | None) -> None:
        pass


def destination_info(
    engine: Engine, destination: Destination, operation: int
) -> wire.DestinationInfo:
    return wire.DestinationInfo(
        connection_id=engine.id, destination=destination, operation_type=operation
    )
