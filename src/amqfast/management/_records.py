"""What management calls return."""

from typing import Any, NamedTuple


class QueueInfo(NamedTuple):
    """A queue and its counts, which are `None` where the broker gives none.

    `depth` includes the messages `in_flight`, which consumers have and haven't acknowledged.
    `dequeued` counts all that left: consumed, expired or removed. It and `enqueued` only grow,
    until the broker restarts.
    """

    name: str
    depth: int | None = None
    enqueued: int | None = None
    dequeued: int | None = None
    consumers: int | None = None
    in_flight: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return self._asdict()


class Subscription(NamedTuple):
    """A durable subscription. `backlog` and `active` are `None` where the source doesn't say.

    `client_id` is `None` for one that belongs to no client, as Artemis's shared ones do.
    """

    topic: str
    client_id: str | None
    name: str
    selector: str | None = None
    backlog: int | None = None
    active: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return self._asdict()


def listing_order(subscription: Subscription) -> tuple[str, str, str]:
    return subscription.topic, subscription.client_id or "", subscription.name
