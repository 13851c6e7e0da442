"""A consumer's rarer decisions: redelivery, dead letters, and what to acknowledge on closing."""

from functools import partial
from typing import TYPE_CHECKING

from amqfast._core import log
from amqfast._core.inbox import Inbox
from amqfast._core.operations import Operation
from amqfast._core.scope import Reading
from amqfast._core.subscription import Subscription
from amqfast._core.timers import Timer
from amqfast._wire.message import Message
from amqfast._wire.structures import ConsumerInfo, JavaException
from amqfast.errors import ConnectionLost, Error, InvalidSelector
from amqfast.redelivery import RedeliveryPolicy

if TYPE_CHECKING:
    from amqfast._core.session import Session

_LONGEST_CAUSE = 2000
_CLASSIC_BROWSE_LIMIT = 400


class Consumer(Reading[Message]):
    def __init__(self, session: "Session", info: ConsumerInfo, policy: RedeliveryPolicy) -> None:
        engine = session.engine
        mode = "auto" if info.browser else session.mode
        check_expiry = engine.settings.target.check_expiry
        self.inbox = Inbox(engine.hub, info, self, session.tickets, mode, check_expiry)
        super().__init__(engine, session, self.inbox, session.lane)
        self.session = session
        self.info = info
        assert info.destination is not None
        self.destination = info.destination
        self._automatic = mode == "auto"
        self._policy = policy
        self._pause = Timer()
        self._retries: dict[Message, Timer] = {}
        kind = _Browsing if info.browser else Subscription
        self._subscription = kind(session, self.inbox, self.fail)

    async def open(self) -> None:
        try:
            await self._subscription.open()
        except Error as error:
            self.inbox.stop()
            self.detach()
            if self.info.selector and "Couldn't create TopicSubscription" in str(error):
                # Classic drops the cause, but it can only be the selector.
                raise InvalidSelector(self.info.selector) from error
            raise
        if not self.info.browser:
            self.session.consumers[self] = None

    def acknowledge_up_to(self, message: Message) -> None:
        if self.session.transaction is None:
            for consumer in self.session.consumers:
                consumer.inbox.settle_all(consumer.inbox.held(message))

    def failed(self, messages: list[Message], cause: object, redeliver: bool = True) -> None:
        """Deliver messages again after a delay, or give them up."""
        again, worst = [], 0
        for message in messages:
            failures = self.inbox.count_failure(message)
            if redeliver and self._policy.allows(failures):
                again.append(message)
                worst = max(worst, failures)
            else:
                self._dead_letter(message, cause, failures)
        if not again:
            return
        delay, timers = self._policy.delay_after(worst), self.engine.timers
        if delay and not self._policy.ordered:
            self._retries[again[0]] = timers.after(delay, partial(self._retry, again))
        else:
            if delay:
                self.inbox.paused = True
                self._pause.cancel()
                self._pause = timers.after(delay, self._resume)
            self.inbox.retry(again)
        self.engine.hub.on_output()

    def listener_failed(self, item: Message, error: BaseException) -> None:
        log.error("the listener of %s raised on %s", self.destination, item.id, cause=error)
        if self.session.transaction is not None:
            Operation(self.session.transaction.rollback(error))
        elif self.inbox.is_held(item):
            self.failed([item], error)

    def worker_failed(self, messages: list[Message], error: BaseException) -> None:
        if messages:
            log.error("a task ended while it held %s", messages[0].id, cause=error)
            self.failed(messages, error)

    def finish_browsing(self) -> None:
        if self.inbox.stopped:
            return
        if self.inbox.arrived == _CLASSIC_BROWSE_LIMIT and not self.engine.hub.artemis:
            log.warning(
                "%s may hold more: Classic ends a browse at its maxBrowsePageSize", self.destination
            )
        self.begin_closing()

    async def wind_down(self) -> None:
        if self._automatic and self._finished_cleanly():
            self.inbox.settle_on_closing()
        transaction = self.session.transaction
        if transaction is not None and transaction.involves(self):
            transaction.lingering.append(self)  # its messages still belong to the transaction
        else:
            await self.leave()

    async def leave(self) -> None:
        for timer in self._pause, *self._retries.values():
            timer.cancel()
        self._retries.clear()
        self.session.consumers.pop(self, None)
        await self._subscription.close()

    def _finished_cleanly(self) -> bool:
        if self.listener is None:
            return bool(self.clean)
        if not self.listener_running:
            return True
        return self.lane.excused and not self.lane.abandoned and bool(self.clean)

    def _retry(self, messages: list[Message]) -> None:
        del self._retries[messages[0]]
        self.inbox.retry(messages)

    def _resume(self) -> None:
        self.inbox.paused = False
        self.inbox.fire()

    def _dead_letter(self, message: Message, cause: object, failures: int) -> None:
        text = (
            f"{type(cause).__name__}: {cause}" if isinstance(cause, BaseException) else str(cause)
        )
        log.warning(
            "giving up on %s from %s after %d failures%s: %s",
            message.id,
            self.destination,
            failures,
            "" if message.persistent else " (it is not persistent, so the broker may drop it)",
            text,
        )
        exception = JavaException("java.lang.Throwable", text[:_LONGEST_CAUSE])
        self.inbox.dead_letter(message, exception)


class _Browsing(Subscription):
    def link_lost(self) -> None:
        super().link_lost()
        if self.sink.arrived:  # a second pass would repeat what has been seen
            self.on_end(ConnectionLost("the link was lost in the middle of a browse"))
