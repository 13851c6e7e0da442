"""What messages take of Classic's memory. A browse ends, unannounced, where that is used up."""

from amqfast._wire.message import Message

# Old configurations give a queue as little as 1 MB, of which 70% may be filled.
SURELY_IN_MEMORY = 512 << 10
_MESSAGE_OVERHEAD = 1024


def size_of(message: Message) -> int:
    """The bytes that the broker charges for a message."""
    frame = message.unpack()
    return _MESSAGE_OVERHEAD + len(frame.content or b"") + len(frame.marshalled_properties or b"")
