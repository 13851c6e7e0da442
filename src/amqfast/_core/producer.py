"""The sends that wait: for room, for the broker's store, or for a batch's commit."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from amqfast._core import log, transaction
from amqfast._core.engine import Engine
from amqfast._core.operations import Operation, fired
from amqfast._core.outbox import Outbox
from amqfast._core.requests import Question
from amqfast._core.scope import Scope
from amqfast._wire.message import Message
from amqfast._wire.structures import MessageFrame, ProducerId, ProducerInfo, TransactionInfo
from amqfast.destinations import Destination
from amqfast.errors import (
    BrokerError,
    ConnectionLost,
    Error,
    InvalidDestination,
    InvalidMessage,
    OutcomeUnknown,
    SendTimeout,
    Timeout,
)

if TYPE_CHECKING:
    from amqfast._core.session import Session

_WINDOW = 1 << 20


class Producer(Scope):
    noun = "producer"

    def __init__(
        self, session: "Session", destination: Destination | None, *, replies: bool = False
    ) -> None:
        engine = session.engine
        super().__init__(engine, session)
        self.destination = destination
        self._transaction = session.transaction
        self._replies = replies
        self._info = ProducerInfo(
            producer_id=ProducerId(
                engine.settings.connection_id, session.number, next(engine.numbers)
            ),
            destination=destination,
        )
        target = engine.settings.target
        window = target.producer_window or _WINDOW
        self.outbox = Outbox(engine.hub, self._info, self, self._transaction, window, target)
        self._newest_stored = self._lost = 0
        if destination is None:
            # Nothing about it can be refused, so nobody need wait.
            engine.resources[self] = None
            self.restore()

    async def open(self) -> None:
        if self.destination is None:
            return
        question = self.engine.ask(self._info)
        try:
            await question
        except Error as error:
            if question.written and not isinstance(error, BrokerError):
                Operation(self.say_farewell(self._info.producer_id))
            self.detach()
            raise
        self.engine.resources[self] = None

    def timeout(self, options: Mapping[str, Any]) -> float:
        given: float | None = options.get("timeout")
        return self.engine.settings.send_timeout if given is None else given

    async def send(self, frame: MessageFrame) -> str:
        await self.room()
        if not self.outbox.needs_answer(frame):
            return self.outbox.buffer(frame)
        message_id = self.outbox.number(frame)
        question = self.engine.ask(frame)
        self.engine.hub.sent += 1
        try:
            await question
        except Timeout as error:
            raise _send_timeout(error, question.written) from None
        self._confirm(question, frame, frame)
        return message_id

    def _confirm(self, question: Question, first: MessageFrame, last: MessageFrame) -> None:
        overtaken = _sequence(first) < self._newest_stored
        if question.repeated and overtaken and not self.engine.hub.artemis:
            # Classic takes a repeat for stored if it has stored a later message of this producer.
            raise OutcomeUnknown(
                f"the link was lost while {first.destination} was full: the send may be missing"
            )
        self._newest_stored = max(self._newest_stored, _sequence(last))

    def prepare_batch(
        self, bodies: Iterable[object], options: Mapping[str, Any]
    ) -> list[MessageFrame]:
        """Runs the program's iterator, so it is called without the guard."""
        if isinstance(bodies, str | bytes | bytearray | memoryview | Mapping | Message):
            raise TypeError(f"send_many takes many bodies, not one {type(bodies).__name__}")
        return [self.outbox.prepare(body, options) for body in bodies]

    async def send_many(self, frames: list[MessageFrame]) -> list[str]:
        await self.room()
        if self._transaction is not None:
            try:
                return [self.outbox.buffer(frame) for frame in frames]
            except InvalidMessage as error:
                self._transaction.doom(f"a batch was sent only in part: {error}")
                raise
        if not frames:
            return []
        engine = self.engine
        ids = [self.outbox.number(frame) for frame in frames]
        batch = _Batch(engine, self.outbox, frames)
        try:
            batch.submit()
            await batch
        except Timeout as error:
            raise _send_timeout(error, batch.written) from None
        except (InvalidMessage, BrokerError) as error:
            batch.roll_back()
            if batch.repeated and "uplicate message" in str(error):
                # Artemis says so too of ids in the lost link's transaction, which it rolls back.
                raise OutcomeUnknown(
                    "the link was lost, and Artemis has seen the batch but may not have kept it"
                ) from error
            raise
        except Error as error:
            if not batch.written:
                raise
            raise OutcomeUnknown(
                f"all of the batch arrived, or none of it: {engine.last_error or error}"
            ) from None
        self._confirm(batch, frames[0], frames[-1])
        return ids

    async def room(self) -> None:
        outbox = self.outbox
        outbox.check()
        try:
            while not outbox.has_room():
                await fired(outbox if outbox.buffered else self.engine.progress)
                outbox.check()
        except Timeout as error:
            raise _send_timeout(error, False) from None

    async def flush(self) -> None:
        self.outbox.check()
        await self._drain()

    async def _drain(self) -> None:
        self.engine.hub.end_stream()
        while self.outbox.buffered:
            await fired(self.outbox)
        failure, self.outbox.failure = self.outbox.failure, None
        if failure is not None:
            raise failure

    def refused(self, frame: MessageFrame, error: Error) -> None:
        """A buffered send has failed. The program hears of it at its next call."""
        ignored = self.engine.forked or (self._replies and is_gone(frame, error))
        if ignored or self.outbox.failure is not None:
            return
        if self.engine.ended.done:
            self._lost = self._lost or self.outbox.buffered + 1
            error = ConnectionLost(
                f"{self._lost} buffered messages may not have arrived:"
                f" {self.engine.last_error or 'the broker did not confirm them before the close'}"
            )
        else:
            error.add_note(f"It refused an earlier, buffered send: {frame.message_id}.")
        self.outbox.failure = error
        log.error("sending to %s failed: %s", frame.destination, error)

    def unconfirmed(self) -> int:
        return self.outbox.buffered

    async def wind_down(self) -> None:
        self.outbox.closed = self.outbox.closed or True
        try:
            await self._drain()
        finally:
            self.engine.resources.pop(self, None)
            await self.say_farewell(self._info.producer_id)

    def restore(self) -> None:
        # Another client's temporary destination may be back later, or never. Without a
        # destination the producer can't be refused, and each send gets its own answer.
        if self.destination is not None and self.destination.is_temporary:
            self._info.destination = None
        self.engine.hub.emit(self._info)

    def link_lost(self) -> None:
        pass

    def end(self, error: Error | None) -> None:
        self.outbox.closed = error or True


class _Batch(Question):
    """The commit of a batch. After a lost link, the whole batch is repeated in its place.

    Classic drops whatever is numbered below the last message that it stored, so no later send of
    the same producer may go first.
    """

    def __init__(self, engine: Engine, outbox: Outbox, frames: list[MessageFrame]) -> None:
        self._commit = TransactionInfo(connection_id=engine.id, type=transaction.COMMIT)
        super().__init__(engine.hub, self._commit, "repeat")
        self._engine = engine
        self._outbox = outbox
        self._frames = frames

    def submit(self) -> None:
        self._hub.end_stream()
        if self._hub.online:
            self.before_repeating()
        self._hub.submit(self)

    def before_repeating(self) -> None:
        self._id = self._commit.transaction_id = transaction.begin(self._engine)
        self._outbox.write_batch(self._frames, self._id, self.written)
        if self.written:
            self._hub.sent -= len(self._frames)
            self._hub.repeated += len(self._frames)

    def survives_link(self) -> bool:
        # Classic recognises only stored messages.
        if self.written and not (self._hub.artemis or all(m.persistent for m in self._frames)):
            self._on_loss = "fail"
        return super().survives_link()

    def roll_back(self) -> None:
        self._engine.ask(transaction.step(self._engine, self._id, transaction.ROLLBACK), "done")


def is_gone(frame: MessageFrame, error: Error) -> bool:
    """Whether a reply was refused only because whoever asked has left."""
    temporary = frame.destination is not None and frame.destination.is_temporary
    return temporary and isinstance(error, InvalidDestination)


def _sequence(frame: MessageFrame) -> int:
    assert frame.message_id is not None
    return frame.message_id.producer_sequence_id


def _send_timeout(cause: Timeout, written: bool) -> SendTimeout:
    fate = "it may have been sent" if written else "it was not sent, and will not be"
    return SendTimeout(f"a send timed out, and {fate}: {cause}", written)
