"""Names and ids from the caller, made safe for calls that delete."""

from amqfast.destinations import Destination, as_destination, special_mark
from amqfast.errors import ManagementError


def one_queue(where: Destination | str) -> Destination:
    queue = as_destination(where)
    if queue.is_topic:
        raise ValueError(f"only a queue has messages to count or remove, not {queue}")
    if special_mark(queue.name):
        raise ValueError(f"name one queue, without wildcards, commas or options: {queue.name!r}")
    return queue


def check_message_id(message_id: object) -> None:
    if not isinstance(message_id, str):
        raise TypeError(f"a message id is a str, not {type(message_id).__name__}")
    if not message_id.strip():
        raise ValueError("the message id is empty")


def no_such_queue(queue: Destination) -> ManagementError:
    return ManagementError(f"there is no queue named {queue.name!r}")


def held_by_consumer(queue: Destination, message_id: str) -> ManagementError:
    return ManagementError(
        f"{message_id} is in {queue}, but a consumer holds it or has the sole right to it"
    )
