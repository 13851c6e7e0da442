"""A consumer as the broker knows it, kept registered across links."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from amqfast._core import log
from amqfast._core.operations import Operation
from amqfast._core.sink import Sink
from amqfast.errors import BrokerError, Error, InvalidSelector, PermissionDenied

if TYPE_CHECKING:
    from amqfast._core.session import Session

_RETRY_DELAY = 0.5


class Subscription:
    """Feeds `sink` from `open` until `close`. `on_end` hears if it ends any other way."""

    def __init__(
        self, session: "Session", sink: Sink, on_end: Callable[[Error | None], None]
    ) -> None:
        self.session = session
        self.engine = session.engine
        self.sink = sink
        self.on_end = on_end
        assert sink.info.consumer_id is not None
        self.id = sink.info.consumer_id
        self._opened = False
        self._registered = False

    async def open(self) -> None:
        question = self.engine.ask(self.sink.info)
        # Messages may come before the answer.
        self.engine.hub.routes[self.id.value] = self.sink
        self.session.connection.subscriptions[self.id.value] = self
        self.engine.resources[self] = None
        try:
            await question
        except Error as error:
            self._registered = question.written and not isinstance(error, BrokerError)
            Operation(self.close())
            raise
        self._opened = self._registered = True

    async def close(self) -> None:
        last_delivered = self._forget()
        if self._registered:
            self._registered = False
            await self.session.say_farewell(self.id, last_delivered)

    def abort(self, error: Error) -> None:
        log.error("the consumer of %s has ended: %s", self.sink.info.destination, error)
        self.on_end(error)
        Operation(self.close())

    def restore(self) -> None:
        if self._opened and not self.sink.stopped:
            Operation(self.register_again())

    def link_lost(self) -> None:
        self._registered = False
        self.sink.link_lost()

    def end(self, error: Error | None) -> None:
        self._registered = False
        self.on_end(error)
        self._forget()

    async def register_again(self) -> bool:
        """True once the broker has taken the consumer back."""
        engine = self.engine
        link, report = engine.link, log.warning
        while engine.link is link and self in engine.resources:
            question = engine.ask(self.sink.info, "fail")
            self._registered = True
            self.sink.fire()  # a reader at prefetch 0 must pull anew
            try:
                await question
                return True
            except (PermissionDenied, InvalidSelector) as error:
                self._registered = False
                self.abort(error)
            except BrokerError as error:
                # Our own ghost may still hold a durable subscription.
                self._registered = False
                report(
                    "can't restore the consumer of %s yet: %s", self.sink.info.destination, error
                )
                report = log.info
                await engine.sleep(_RETRY_DELAY)
                if engine.link is link and not self.sink.info.prefetch_size:
                    self.sink.link_lost()  # nobody will answer what was pulled meanwhile
            except Error:
                break
        return False

    def _forget(self) -> int:
        self.engine.hub.unroute(self.id.value)
        self.session.connection.subscriptions.pop(self.id.value, None)
        self.engine.resources.pop(self, None)
        return self.sink.leave()
