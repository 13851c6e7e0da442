"""What the doctor can find, and the checks that are the same on both kinds of broker."""

from enum import StrEnum
from typing import NamedTuple

import amqfast
from amqfast import advisory
from amqfast.cli._kinds import Kind

TEMPORARY = "temp-queue://>,temp-topic://>"


class Status(StrEnum):
    ON = "on"
    OFF = "off"
    DENIED = "denied"
    UNKNOWN = "can't tell"
    NEVER = "never"


class Finding(NamedTuple):
    """Whether the broker gives something. `setting` is what turns it on, and `detail` says more."""

    check: str
    status: Status
    setting: str | None = None
    detail: str | None = None
    kind: Kind | None = None

    def to_dict(self) -> dict[str, str | None]:
        status = self.status.name.lower()
        return {
            "check": self.check,
            "status": status,
            "setting": self.setting,
            "detail": self.detail,
        }


def about(
    kind: Kind,
    status: Status,
    setting: str | None = None,
    detail: str | None = None,
    only: str | None = None,
) -> Finding:
    """A finding on a kind of event, or `only` on one case of it."""
    check = f"{kind.__name__} ({only})" if only else kind.__name__
    return Finding(check, status, setting, detail, kind)


def denial(error: amqfast.Error) -> str:
    """The refusal alone, without its advice to programs or its Java class."""
    text = str(error).partition(": grant that")[0]
    return text.removesuffix(f" ({getattr(error, 'java_class', '')})")


class Trial:
    """The events that some actions cause on destinations that nobody else uses."""

    def __init__(
        self, conn: amqfast.Connection, kinds: list[Kind], *places: amqfast.Destination
    ) -> None:
        self._conn = conn
        self._places = places
        where = ",".join(map(str, places))
        self.feed = conn.advisories(advisory.ConsumerEvent, *kinds, destination=where)

    def events(self, timeout: float) -> list[advisory.Event]:
        """All so far. A last consumer's event shows that nothing more is on its way."""
        last = "amqfast = 'done'"
        self._conn.session().consumer(self._places[0], selector=last).close()
        seen: list[advisory.Event] = []
        while (event := self.feed.receive(timeout)) and not isinstance(event, advisory.Gap):
            if isinstance(event, advisory.ConsumerStopped) and event.selector == last:
                return seen
            seen.append(event)
        raise amqfast.Timeout("the events of the trial did not all arrive")


def receive(consumer: amqfast.Consumer, timeout: float) -> amqfast.Message:
    """A trial's message."""
    message = consumer.receive(timeout)
    if message is None:
        raise amqfast.Timeout("the trial's message did not arrive")
    return message
