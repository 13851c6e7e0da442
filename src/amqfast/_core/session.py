"""A session: its producers and consumers, and how their messages are acknowledged."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from amqfast._core.compose import send_destination
from amqfast._core.consumer import Consumer
from amqfast._core.consumer_info import (
    check_type,
    describe_consumer,
    redelivery_policy,
    require_client_id,
)
from amqfast._core.inbox import Tickets
from amqfast._core.lane import Lane
from amqfast._core.operations import Operation
from amqfast._core.producer import Producer, is_gone
from amqfast._core.scope import Scope
from amqfast._core.transaction import Transaction
from amqfast._wire import structures as wire
from amqfast._wire.message import Message
from amqfast.destinations import Destination, Queue, names_many
from amqfast.errors import Error, InvalidDestination, InvalidMessage
from amqfast.options import AckMode, ConsumerOptions, MessageOptions

if TYPE_CHECKING:
    from amqfast._core.connection import Connection

D = TypeVar("D", bound=Destination)

_ACK_MODES = get_args(AckMode)


class Session(Scope):
    def __init__(self, connection: "Connection", ack: AckMode, *, transacted: bool) -> None:
        if ack not in _ACK_MODES:
            raise ValueError(f"ack must be 'auto', 'client' or 'individual', not {ack!r}")
        check_type("transacted", transacted, bool)
        engine = connection.engine
        super().__init__(engine, connection)
        self.connection = connection
        self.number = next(engine.numbers)
        self.id = wire.SessionId(engine.settings.connection_id, self.number)
        self.mode = "transacted" if transacted else ack
        self.transaction = Transaction(self) if transacted else None
        self.consumers: dict[Consumer, None] = {}
        self.tickets = Tickets()
        self.lane = Lane(engine.guard)
        self._replier: Producer | None = None
        engine.resources[self] = None
        self.restore()

    async def producer(self, destination: Destination | str | None) -> Producer:
        producer = Producer(self, None if destination is None else send_destination(destination))
        await producer.open()
        return producer

    def describe(
        self, destination: Destination | str, options: ConsumerOptions, *, browser: bool = False
    ) -> wire.ConsumerInfo:
        number = next(self.engine.numbers)
        consumer_id = wire.ConsumerId(self.engine.settings.connection_id, self.number, number)
        return describe_consumer(self.engine, consumer_id, destination, options, browser=browser)

    async def consumer(
        self, destination: Destination | str, options: ConsumerOptions, *, browser: bool = False
    ) -> Consumer:
        info = self.describe(destination, options, browser=browser)
        policy = redelivery_policy(self.engine.settings.target, options.get("redelivery"))
        consumer = Consumer(self, info, policy)
        try:
            await consumer.open()
        except InvalidDestination:
            queue = consumer.destination
            if not self.engine.hub.artemis or type(queue) is not Queue or names_many(queue):
                raise
            # Artemis creates a queue for a link's first consumer only, even if it is deleted later.
            await self.engine.ask(wire.DestinationInfo(destination=queue))
            consumer = Consumer(self, self.describe(destination, options, browser=browser), policy)
            await consumer.open()
        return consumer

    async def browser(self, queue: Destination | str, selector: str | None) -> Consumer:
        return await self.consumer(queue, {"selector": selector}, browser=True)

    async def temporary(self, kind: type[D]) -> D:
        self.check()
        return await self.connection.temporary(kind)

    async def unsubscribe(self, name: str) -> None:
        self.check()
        check_type("a subscription's name", name, str)
        engine = self.engine
        require_client_id(engine)
        question = engine.ask(
            wire.RemoveSubscriptionInfo(
                connection_id=engine.id, client_id=engine.settings.client_id, subscription_name=name
            )
        )
        try:
            await question
        except InvalidDestination as error:
            if not question.repeated:  # otherwise our own first request has deleted it
                owner = engine.settings.client_id
                text = f"the client id {owner!r} has no durable subscription {name!r}"
                raise InvalidDestination(text, error.java_class) from None

    async def request(
        self, destination: Destination | str, body: object, options: Mapping[str, Any]
    ) -> Message:
        self.check()
        _check_options("request", options)
        return await self.connection.requester().request(destination, body, options)

    async def reply(self, request: Message, body: object, options: Mapping[str, Any]) -> None:
        self.check()
        _check_options("reply", options)
        check_type("the request", request, Message)
        destination = request.reply_to
        if destination is None:
            raise InvalidMessage(f"message {request.id} has no reply_to, so it is not a request")
        if self._replier is None:
            self._replier = Producer(self, None, replies=True)
        defaults = {
            "correlation_id": request.correlation_id or request.id,
            "persistent": request.persistent and not destination.is_temporary,
        }
        given = {name: value for name, value in options.items() if value is not None}
        frame = self._replier.outbox.prepare(body, defaults | given | {"destination": destination})
        try:
            if self.transaction is not None and destination.is_temporary:
                await self._replier.room()
                self._replier.outbox.number(frame)
                await self.transaction.send_refusable(frame)
            else:
                await self._replier.send(frame)
        except Error as error:
            if not is_gone(frame, error):
                raise

    async def commit(self) -> None:
        await self._transacted("commit").commit()

    async def rollback(self) -> None:
        await self._transacted("rollback").rollback("rolled back")

    async def recover(self) -> None:
        self.check()
        if self.transaction is not None:
            raise Error("a transacted session has rollback() in place of recover()")
        for consumer in list(self.consumers):
            consumer.failed(consumer.inbox.held(), "recovered")

    def _transacted(self, action: str) -> Transaction:
        self.check()
        if self.transaction is None:
            raise Error(f"{action}() needs a session made with transacted=True")
        return self.transaction

    async def wind_down(self) -> None:
        if self.transaction is not None:
            Operation(self.transaction.rollback(None))
        try:
            await super().wind_down()
        finally:
            self.engine.resources.pop(self, None)
            for subscription in list(self.connection.subscriptions.values()):
                if subscription.session is self:
                    Operation(subscription.close())
            self.engine.hub.emit(wire.RemoveInfo(object_id=self.id, last_delivered_sequence_id=-1))

    def restore(self) -> None:
        self.engine.hub.emit(wire.SessionInfo(session_id=self.id))

    def link_lost(self) -> None:
        if self.transaction is not None:
            self.transaction.link_lost()

    def end(self, error: Error | None) -> None:
        pass


def _check_options(action: str, options: Mapping[str, Any]) -> None:
    for name in options.keys() - MessageOptions.__annotations__.keys():
        raise TypeError(f"{action}() got an unexpected keyword argument {name!r}")
