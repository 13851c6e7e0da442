"""The keyword arguments of `send` and `consumer`, for type checkers and for reference."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from amqfast.destinations import Destination
from amqfast.redelivery import RedeliveryPolicy

if TYPE_CHECKING:
    from datetime import datetime

AckMode = Literal["auto", "client", "individual"]


class MessageOptions(TypedDict, total=False):
    """What a message carries beside its body. `None` always means the default.

    When a received `Message` is sent again, the defaults are its own values.
    """

    properties: Mapping[str, Any] | None
    """Names and values that selectors can see."""
    persistent: bool | None
    """By default the broker stores the message, and the send waits for that."""
    ttl: float | None
    """Seconds until the message expires. Zero means never."""
    priority: int | None
    """From 0 to 9; 4 by default."""
    correlation_id: str | None
    reply_to: Destination | str | None
    type: str | None
    group: str | None
    """Messages of one group go to one consumer."""
    group_sequence: int | None
    """The place in the group. A negative one closes the group."""
    delay: float | None
    """Seconds until delivery. Classic needs `schedulerSupport`, or delivers at once."""
    period: float | None
    """Seconds between scheduled repeats (Classic)."""
    repeat: int | None
    """How many times a scheduled message is repeated (Classic)."""
    cron: str | None
    """A schedule in cron's notation (Classic)."""
    compress: bool | None
    """Deflate the body. Receivers, Java's too, inflate it unasked."""
    expiration: "datetime | None"
    """When the message expires, in place of `ttl`."""
    timestamp: "datetime | None"
    """For restoring an exported message; now by default."""
    original_destination: Destination | str | None
    """For restoring an exported message."""


class SendOptions(MessageOptions, total=False):
    """The keyword arguments of `send` and `send_many`."""

    destination: Destination | str | None
    """Where the message goes, if the producer has no destination."""
    timeout: float | None
    """Seconds to wait for the broker: 60 by default, `math.inf` for no limit."""


class ConsumerOptions(TypedDict, total=False):
    """The keyword arguments of `consumer`. They override `?consumer.` options in the name."""

    selector: str | None
    """A JMS selector over headers and properties."""
    prefetch: int | None
    """How many messages the broker sends ahead. At 0, each is fetched when it is asked for."""
    durable: str | None
    """The name of a durable subscription to a topic. The connection needs a `client_id`.

    Subscribing again with another topic or selector discards the backlog.
    """
    no_local: bool | None
    """Leave out what this connection sent to the topic."""
    exclusive: bool | None
    """Take all of a queue's messages, while other consumers stand by (Classic)."""
    retroactive: bool | None
    """Start with what the topic's recovery policy has kept (Classic)."""
    priority: int | None
    """From -128 to 127; 0 by default. A queue fills the prefetch of higher consumers first."""
    redelivery: RedeliveryPolicy | None
