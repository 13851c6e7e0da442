"""From a body and the options of `send` to a frame that lacks only its id."""

from libc.stdint cimport int64_t

from amqfast._wire.bodies cimport encode_properties, nests, set_body
from amqfast._wire.message cimport Message, Properties
from amqfast._wire.native cimport BLOB_MESSAGE, MAP_MESSAGE, STREAM_MESSAGE
from amqfast._wire.structures cimport MessageFrame

from collections.abc import Mapping

from amqfast import java
from amqfast._core.mailbox import check_timeout
from amqfast.destinations import as_destination
from amqfast.errors import InvalidMessage, Unsupported

cdef double LONGEST_DURATION = 1e12

cdef dict SCHEDULING = {
    "delay": "AMQ_SCHEDULED_DELAY",
    "period": "AMQ_SCHEDULED_PERIOD",
    "repeat": "AMQ_SCHEDULED_REPEAT",
    "cron": "AMQ_SCHEDULED_CRON",
}
# Selectors and Java take these names for headers, and Artemis can't deliver one of the wrong type.
cdef dict HEADER_NAMES = {
    "JMSCorrelationID": "correlation_id",
    "JMSDeliveryMode": "persistent",
    "JMSExpiration": "ttl",
    "JMSPriority": "priority",
    "JMSReplyTo": "reply_to",
    "JMSTimestamp": "timestamp",
    "JMSType": "type",
    "JMSXGroupID": "group",
    "JMSXGroupSeq": "group_sequence",
}


def send_destination(value):
    """Java's `?consumer.` options may trail a name that is used for sending too."""
    destination = as_destination(value)
    if "?" in destination.name:
        return type(destination)(destination.name.partition("?")[0])
    return destination


cdef Dialect dialect_of(bint artemis, object version) except *:
    """`version` is that of the broker's OpenWire library, which changed how it reads names."""
    release = tuple([int(part) for part in str(version).split(".")[:3] if part.isdecimal()])
    return Dialect(artemis, release < (5, 19, 8) or (6,) <= release < (6, 2, 7))


cdef MessageFrame compose(object body, dict options, double now, bint compress, Dialect dialect):
    cdef bint artemis = dialect.artemis
    cdef MessageFrame frame
    cdef dict scheduling = None
    cdef bint forwarded = type(body) is Message
    properties = None
    if forwarded:
        frame = copy_for_forwarding(<Message>body)
    else:
        frame = MessageFrame.__new__(MessageFrame)
        frame.persistent = True
        frame.priority = 4
        frame.timestamp = <int64_t>(now * 1000)

    for name, value in options.items():
        if name == "persistent" and value is not None:
            frame.persistent = flag(name, value)
        elif name == "properties":
            properties = value
        elif name == "compress" and value is not None:
            compress = flag(name, value)
        elif name in SCHEDULING:
            # A delay of zero must not go by way of Classic's scheduler, which takes its time.
            if value is not None and (name != "delay" or milliseconds(name, value)):
                scheduling = scheduling or {}
                scheduling[SCHEDULING[name]] = schedule_value(name, value, artemis)
        else:
            set_header(frame, name, value, now)

    if not forwarded:
        set_body(frame, body, compress, dialect.modified_keys)
    elif options.get("compress") is not None and compress != frame.compressed and frame.content:
        set_body(frame, body.typed_body, compress, dialect.modified_keys)
    elif artemis and frame.kind == MAP_MESSAGE:
        # Artemis would garble the emoji in a map that it has written itself.
        set_body(frame, body.typed_body, frame.compressed, dialect.modified_keys)
    if artemis and frame.compressed and frame.kind == STREAM_MESSAGE:
        # Artemis 2.40 reads only a part of the bytes in a compressed stream.
        set_body(frame, body.typed_body if forwarded else body, False)
    if properties is not None or scheduling is not None or (artemis and forwarded):
        set_properties(frame, properties, scheduling, body if forwarded else None, dialect)
    if artemis and frame.kind == BLOB_MESSAGE:
        raise Unsupported("Artemis doesn't take blob messages")
    if artemis and nests(frame):
        raise Unsupported("Artemis doesn't take a map body with a dict or a list inside")
    return frame


cdef MessageFrame copy_for_forwarding(Message message):
    """Keep what the sender chose, and drop what belongs to the last journey."""
    cdef MessageFrame frame = message.unpack()
    frame.destination = frame.transaction_id = frame.original_transaction_id = None
    frame.target_consumer_id = frame.broker_path = frame.cluster = frame.user_id = None
    frame.redelivery_counter = frame.arrival = frame.broker_in_time = frame.broker_out_time = 0
    frame.received_by_df_bridge = frame.jmsx_group_first_for_consumer = False
    return frame


cdef int set_header(MessageFrame frame, str name, object value, double now) except -1:
    if name not in HEADERS:
        raise TypeError(f"send() got an unexpected keyword argument {name!r}")
    if value is None:
        return 0
    if name == "destination":
        frame.destination = send_destination(value)
    elif name == "reply_to":
        frame.reply_to = send_destination(value)
    elif name == "correlation_id":
        frame.correlation_id = text(name, value)
    elif name == "type":
        frame.type = text(name, value)
    elif name == "group":
        frame.group_id = text(name, value)
    elif name == "group_sequence":
        frame.group_sequence = whole_number(name, value, -2**31, 2**31 - 1)
    elif name == "priority":
        frame.priority = whole_number(name, value, 0, 9)
    elif name == "ttl":
        duration = milliseconds(name, value)
        frame.expiration = <int64_t>(now * 1000) + duration if duration else 0
    elif name == "expiration":
        frame.expiration = instant(name, value)
    elif name == "timestamp":
        frame.timestamp = instant(name, value)
    elif name == "original_destination":
        frame.original_destination = as_destination(value)
    elif name == "timeout":
        check_timeout(value)
    return 0


cdef frozenset HEADERS = frozenset({
    "destination", "reply_to", "correlation_id", "type", "group", "group_sequence", "priority",
    "ttl", "expiration", "timestamp", "original_destination", "persistent", "compress", "timeout",
})


cdef int set_properties(
    MessageFrame frame, object given, dict scheduling, Message forwarded, Dialect dialect
) except -1:
    cdef bint merging = forwarded is not None or scheduling is not None
    if given is None:
        given = {}
    elif type(given) is Properties:
        if not (merging or dialect.artemis):
            frame.marshalled_properties = encode_properties(given, dialect.modified_keys)
            return 0
        given = (<Properties>given).message.typed_properties
    elif type(given) is not dict:
        if not isinstance(given, Mapping):
            raise InvalidMessage(f"properties must be a mapping, not {type(given).__name__}")
        given = dict(given)
    for name in <dict>given:
        if name in HEADER_NAMES:
            given = without_headers(frame, given)
            break
    if merging:
        given = {**(forwarded.typed_properties if forwarded is not None else {}), **given}
    if scheduling is not None:
        given.pop("scheduledJobId", None)  # Classic would take the message for already delayed
        given.update(scheduling)
    if dialect.artemis:
        for name, value in given.items():
            if not (value is None or isinstance(value, (str, int, float))):
                encode_properties({name: value})  # what no broker takes has an error of its own
                raise Unsupported(
                    f"Artemis would turn the {type(value).__name__} in property {name!r} into text"
                )
    frame.marshalled_properties = encode_properties(given, dialect.modified_keys)
    return 0


cdef dict without_headers(MessageFrame frame, dict given):
    """To Java the two names of a group look like properties, but they travel as headers."""
    cdef dict properties = dict(given)
    for name, option in HEADER_NAMES.items():
        if name.startswith("JMSX"):
            set_header(frame, option, properties.pop(name, None), 0)
        elif name in properties:
            raise InvalidMessage(f"the property {name!r} is a header: set it with {option}=")
    return properties


cdef object schedule_value(str name, object value, bint artemis):
    if artemis and name != "delay":
        raise Unsupported(f"Artemis can delay a message, but it ignores {name}")
    if name == "cron":
        return text(name, value)
    if name == "repeat":
        return java.Int(whole_number(name, value, -1, 2**31 - 1))
    return java.Long(milliseconds(name, value))


cdef bint flag(str name, object value) except -1:
    if value is not False and value is not True and value not in (0, 1):
        raise InvalidMessage(f"{name} must be True or False, not {value!r}")
    return value


cdef str text(str name, object value):
    if not isinstance(value, str):
        raise InvalidMessage(f"{name} must be a str, not {type(value).__name__}")
    return str.__str__(value)


cdef object whole_number(str name, object value, object low, object high):
    if not isinstance(value, int) or not low <= value <= high:
        raise InvalidMessage(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return value


cdef object milliseconds(str name, object seconds):
    if not isinstance(seconds, (int, float)) or not 0 <= seconds <= LONGEST_DURATION:
        raise InvalidMessage(f"{name} must be a number of seconds, zero or more, not {seconds!r}")
    return max(1, round(seconds * 1000)) if seconds else 0


cdef object instant(str name, object moment):
    if getattr(moment, "tzinfo", None) is None:
        raise InvalidMessage(f"{name} must be a datetime with a time zone, not {moment!r}")
    return round(moment.timestamp() * 1000)
