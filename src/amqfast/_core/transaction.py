"""A session's local transactions, one after the other."""

from contextlib import suppress
from typing import TYPE_CHECKING

from amqfast._core.engine import Engine
from amqfast._core.operations import Operation
from amqfast._wire.message import Message
from amqfast._wire.structures import LocalTransactionId, MessageFrame, TransactionInfo
from amqfast.errors import BrokerError, Error, OutcomeUnknown, TransactionRolledBack

if TYPE_CHECKING:
    from amqfast._core.consumer import Consumer
    from amqfast._core.session import Session

BEGIN, COMMIT, ROLLBACK = 0, 2, 4


def step(engine: Engine, transaction_id: LocalTransactionId, kind: int) -> TransactionInfo:
    return TransactionInfo(connection_id=engine.id, transaction_id=transaction_id, type=kind)


def begin(engine: Engine) -> LocalTransactionId:
    transaction_id = LocalTransactionId(engine.id, next(engine.numbers))
    engine.hub.emit(step(engine, transaction_id, BEGIN))
    return transaction_id


class Transaction:
    """Received messages are acknowledged only on commit, so a rollback redelivers them locally."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._engine = session.engine
        self._id: LocalTransactionId | None = None
        self._doomed: str | None = None
        self._commits = 0
        self.lingering: list[Consumer] = []

    def join(self) -> LocalTransactionId | None:
        """The id for a send. There is none if the transaction can only fail."""
        if self._id is None and self._doomed is None:
            self._id = begin(self._engine)
        return None if self._doomed else self._id

    async def send_refusable(self, frame: MessageFrame) -> None:
        """Wait for the answer to a send: only then does a refusal spare the transaction."""
        frame.transaction_id = self.join()
        if frame.transaction_id is not None:
            self._engine.hub.sent += 1
            await self._engine.ask(frame, "done")

    def involves(self, consumer: "Consumer") -> bool:
        return consumer in self._session.consumers and bool(self._commits or consumer.inbox.held())

    def doom(self, reason: str) -> None:
        self._doomed = self._doomed or reason

    def link_lost(self) -> None:
        if self._id is not None or self._held():
            self.doom(f"it was interrupted: {self._engine.last_error}")
        self._id = None

    async def commit(self) -> None:
        if self._doomed:
            reason = self._doomed
            Operation(self.rollback(None))
            raise TransactionRolledBack(f"the transaction was rolled back, because {reason}")
        committing = Operation(self._commit())
        try:
            await committing
        except Error as error:
            if committing.done:
                raise
            raise OutcomeUnknown(f"the commit may or may not have happened: {error}") from None

    async def rollback(self, cause: object) -> None:
        """With a `cause`, the messages have failed. Without one, they are not to blame."""
        transaction_id, self._id, self._doomed = self._id, None, None
        question = transaction_id and self._engine.ask(
            step(self._engine, transaction_id, ROLLBACK), "done"
        )
        self._redeliver(self._held(), cause)
        self._release_lingering()
        if question:
            with suppress(BrokerError):  # it has dropped the transaction already
                await question

    async def _commit(self) -> None:
        held, engine = self._held(), self._engine
        transaction_id = self.join() if held and engine.hub.online else self._id
        self._id = None
        for consumer, messages in held.items():
            consumer.inbox.enlist(messages, transaction_id)
        self._commits += 1
        try:
            if transaction_id is not None:
                await engine.ask(step(engine, transaction_id, COMMIT), "fail")
        except BrokerError as error:
            assert transaction_id is not None
            engine.ask(step(engine, transaction_id, ROLLBACK), "done")
            self._redeliver(held, error)
            raise TransactionRolledBack(f"the broker refused the commit: {error}") from error
        except Error as error:
            self._redeliver(held, None)
            raise OutcomeUnknown(
                f"the commit may or may not have happened: {engine.last_error or error}"
            ) from None
        else:
            for consumer, messages in held.items():
                consumer.inbox.committed(messages)
        finally:
            self._commits -= 1
            self._release_lingering()

    def _held(self) -> dict["Consumer", list[Message]]:
        return {each: held for each in self._session.consumers if (held := each.inbox.held())}

    def _redeliver(self, held: dict["Consumer", list[Message]], cause: object) -> None:
        for consumer, messages in held.items():
            if cause is None:
                consumer.inbox.retry(messages)
            else:
                consumer.failed(messages, cause)

    def _release_lingering(self) -> None:
        for consumer in [each for each in self.lingering if not self.involves(each)]:
            self.lingering.remove(consumer)
            Operation(consumer.leave())
