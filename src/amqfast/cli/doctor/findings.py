"""What the doctor can find, and the checks that are the same on both kinds of broker."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import amqfast
from amqfast import advisory
from amqfast.cli._kinds import Kind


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


def events_until(
    feed: amqfast.Advisories, timeout: float, is_end: Callable[[advisory.Event], bool]
) -> list[advisory.Event]:
    """The events before the end. If it doesn't come, or after a gap, silence proves nothing."""
    seen: list[advisory.Event] = []
    while (event := feed.receive(timeout)) and not isinstance(event, advisory.Gap):
        if is_end(event):
            return seen
        seen.append(event)
    raise amqfast.Timeout("the events of the trial did not all arrive")


def replay(feed: amqfast.Advisories, timeout: float) -> list[advisory.Event]:
    """What exists."""
    return events_until(feed, timeout, lambda event: isinstance(event, advisory.Synced))


def events_so_far(
    conn: amqfast.Connection, feed: amqfast.Advisories, place: amqfast.Destination, timeout: float
) -> list[advisory.Event]:
    """What came on a feed that has `ConsumerEvent`. A last consumer shows that no more will."""
    last = "amqfast = 'done'"
    conn.session().consumer(place, selector=last).close()

    def is_end(event: advisory.Event) -> bool:
        return isinstance(event, advisory.ConsumerStopped) and event.selector == last

    return events_until(feed, timeout, is_end)


def receive(consumer: amqfast.Consumer, timeout: float) -> amqfast.Message:
    """A trial's message."""
    message = consumer.receive(timeout)
    if message is None:
        raise amqfast.Timeout("the trial's message did not arrive")
    return message
