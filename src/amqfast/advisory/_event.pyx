"""What all events have in common. An event holds the advisory, and decodes fields on use."""

cimport cython
from cpython.object cimport PyTypeObject
from cpython.time cimport time

from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConsumerInfo

from _json import encode_basestring_ascii as quote
from datetime import datetime, timedelta, timezone

from amqfast.destinations import Destination


cdef extern from *:
    """
    #define amq_instantiate(kind, arguments) ((kind)->tp_new((kind), (arguments), NULL))
    """
    object amq_instantiate(PyTypeObject* kind, tuple arguments)

cdef unsigned int OBJECT_BYTES = 600
cdef object EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
cdef int64_t LAST_MILLISECOND = 253402300799999  # of the year 9999
cdef tuple FRACTIONS = tuple([f".{number:03}+00:00" for number in range(1000)])
cdef dict seconds_written = {}
cdef dict json_layouts = {}


cdef Event new_event(type kind, Message message):
    cdef Event event = <Event>amq_instantiate(<PyTypeObject*>kind, ())
    event.message = message
    event.weight = OBJECT_BYTES
    if message is not None:
        event.weight += message.frame.size
        event.milliseconds = message.index.broker_in_time or message.index.timestamp
    if not 0 < event.milliseconds <= LAST_MILLISECOND:
        event.milliseconds = <int64_t>(time() * 1000)
    return event


cdef str iso_time(int64_t milliseconds):
    second = milliseconds // 1000
    text = seconds_written.get(second)
    if text is None:
        if len(seconds_written) > 64:
            seconds_written.clear()
        text = seconds_written[second] = (EPOCH + timedelta(seconds=second)).isoformat()[:19]
    return <str>text + <str>FRACTIONS[milliseconds % 1000]


cdef object plain(object value):
    if value is None or type(value) is str or isinstance(value, int):
        return value
    if isinstance(value, Destination):
        return f"{value.scheme}://{value.name}"
    return str(value)


cdef tuple json_layout(type kind):
    """The text up to the time, and each field with the text before its value."""
    layout = json_layouts.get(kind)
    if layout is None:
        keys = tuple([(name, f',"{name}":') for name in kind.fields])
        layout = json_layouts[kind] = (f'{{"event":"{kind.__name__}","time":"', keys)
    return <tuple>layout


@cython.no_gc
cdef class Event:
    """Something that happened at the broker. A field that doesn't apply, or isn't known, is None.

    `message` is the raw advisory. `replayed` is true if the event describes what was already there.
    `destination` is what the event is about, and `info` is the command that started its subject.
    `connection_id`, `client_id`, `user` and `address` say whose that subject is.
    """

    fields = ()

    def __init__(self):
        raise TypeError("events come from Connection.advisories()")

    cdef object header(self, str name):
        return None if self.message is None else self.message.get_property(name, None)

    @property
    def time(self):
        """When the broker announced it. For a replayed event, that is the time of the replay."""
        return EPOCH + timedelta(milliseconds=self.milliseconds)

    @property
    def client_id(self):
        """The connection's client id."""
        if self.owner is not None:
            return self.owner.client_id
        return (<ConsumerInfo>self.info).client_id if type(self.info) is ConsumerInfo else None

    @property
    def user(self):
        """The name that the connection logged in with."""
        return None if self.owner is None else self.owner.user_name

    @property
    def address(self):
        """Where the connection comes from, as the broker sees it: `tcp://10.0.0.7:50412`."""
        return None if self.owner is None else self.owner.client_ip

    def to_dict(self):
        """The class name under "event", then `time`, `replayed` and `fields`, ready for JSON."""
        cdef dict result = {
            "event": type(self).__name__,
            "time": iso_time(self.milliseconds),
            "replayed": self.replayed,
        }
        for name in <tuple>type(self).fields:
            result[name] = plain(getattr(self, name))
        return result

    def to_json(self):
        """`to_dict()` as one line of ASCII JSON, several times faster than `json.dumps`."""
        opening, keys = json_layout(type(self))
        cdef list parts = [
            opening,
            iso_time(self.milliseconds),
            '","replayed":true' if self.replayed else '","replayed":false',
        ]
        for name, key in <tuple>keys:
            value = plain(getattr(self, name))
            parts.append(key)
            if value is None:
                parts.append("null")
            elif type(value) is bool:
                parts.append("true" if value else "false")
            else:
                parts.append(quote(value) if type(value) is str else f"{value:d}")
        parts.append("}")
        return "".join(parts)

    def __repr__(self):
        values = [(name, getattr(self, name)) for name in (*type(self).fields, "replayed")]
        shown = [f"{k}={v!r}" for k, v in values if v is not None and v is not False]
        return f"{type(self).__name__}({', '.join(shown)})"
