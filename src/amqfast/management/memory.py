"""What messages take of Classic's memory. A browse ends, unannounced, where that is used up."""

from amqfast._wire.message import Message

# No memory limit in real use is this low.
SURELY_IN_MEMORY = 256 << 10
_MESSAGE_OVERHEAD = 1024


def size_of(message: Message) -> int:
    """The bytes that the broker charges for a message."""
    frame = message.unpack()
    return _MESSAGE_OVERHEAD + len(frame.content or b"") + len(frame.marshalled_properties or b"")
