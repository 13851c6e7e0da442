# cython: nonecheck=True
"""A received message: its frame's bytes, and an index from which each part is decoded on use."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_XDECREF
from libc.string cimport memcpy

from amqfast._wire.content cimport decode_body
from amqfast._wire.native cimport (
    BLOB_MESSAGE,
    CONSUMER_ID,
    MAP_MESSAGE,
    MESSAGE_ID,
    PLAIN_MESSAGE,
    QUEUE,
    RECYCLING,
    STREAM_MESSAGE,
    TEMPORARY_TOPIC,
    ow_cursor,
    ow_load32,
    ow_pool,
    ow_pool_give,
    ow_pool_size,
    ow_pool_take,
    ow_span,
)
from amqfast._wire.reading cimport (
    index_message,
    mark,
    nested_code,
    read_cached,
    read_fields,
    read_nested,
    string_at,
)
from amqfast._wire.values cimport decode_map, find_value

from collections.abc import Mapping

from amqfast.errors import Error
from amqfast.java import Blob


cdef enum:
    SEARCHES = 4  # after this many, a dict of a message's properties pays for itself
    SMALL_MAP = 8  # unless it has no more than this

cdef tuple KINDS = ("plain", "bytes", "map", "object", "stream", "text", "blob")  # by type code
cdef object MISSING = object()
cdef ow_pool pool


@cython.final
@cython.no_gc
@cython.freelist(1024)
cdef class Frame:
    """A scanned frame and its cached fields, shared by a message and those that it embeds."""

    def __dealloc__(self):
        cdef uint32_t number
        for number in range(self.reference_count):
            Py_XDECREF(self.references[number].value)
        if self.references != NULL:
            if not (RECYCLING and ow_pool_give(&pool, self.references, self.block_size)):
                PyMem_Free(self.references)


cdef Frame keep_frame(Reader* r, object buffer):
    """Take over a reader's references. Copy its bytes, unless `buffer` will keep them alive."""
    cdef Frame frame = Frame.__new__(Frame)
    cdef size_t references = r.reference * sizeof(Reference)
    cdef size_t table = references + (sizeof(Embedded) if r.embedded.at else 0)
    frame.block_size = table + (r.cursor.end if buffer is None else 0)
    cdef uint8_t* block = <uint8_t*>ow_pool_take(&pool, frame.block_size) if RECYCLING else NULL
    if block == NULL:
        block = <uint8_t*>PyMem_Malloc(ow_pool_size(frame.block_size))
        if block == NULL:
            raise MemoryError
    memcpy(block, r.references, references)
    if r.embedded.at:
        frame.embedded = <Embedded*>memcpy(block + references, &r.embedded, sizeof(Embedded))
    frame.references = <Reference*>block
    frame.reference_count, r.reference = r.reference, 0
    if buffer is None:
        frame.data = <uint8_t*>memcpy(block + table, r.cursor.data, r.cursor.end)
    else:
        frame.data, frame.buffer = r.cursor.data, buffer
    frame.size = <uint32_t>r.cursor.end
    frame.flags_end = r.cursor.flags_end
    frame.format = r.format
    return frame


cdef inline int seek(Reader* r, Frame frame, Mark at) except -1:
    r.cursor = ow_cursor(
        frame.data, at.at, frame.size, at.flags, at.flags_at, frame.flags_end, False
    )
    r.format = frame.format
    r.depth = 0
    r.slots = NULL
    r.references = frame.references
    r.reference = 0
    r.reference_end = frame.reference_count
    return 0


cdef object moment(int64_t milliseconds):
    from datetime import UTC, datetime, timedelta

    if milliseconds == 0:
        return None
    try:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
    except OverflowError:  # Java programs write Long.MAX_VALUE for "never"
        return (datetime.max if milliseconds > 0 else datetime.min).replace(tzinfo=UTC)


@cython.final
@cython.no_gc
@cython.freelist(1024)
cdef class Message:
    """A received message. It stays valid for as long as it is held."""

    def __init__(self):
        raise TypeError("messages come from consumers; to send one, pass its body to send()")

    cdef int scan(self, Reader* r, int code) except -1:
        self.code = code
        self.start = mark(&r.cursor)
        index_message(r, code, &self.index)
        self.expires_at = self.index.expiration
        return 0

    cdef uint64_t fingerprint(self) except? 0:
        cdef MessageId identity = self.wire_id()
        return 0 if identity is None else identity.digest()

    cpdef MessageId wire_id(self):
        """The id as the broker sent it."""
        cdef Reader r
        seek(&r, self.frame, self.index.message_id)
        return read_nested(&r, MESSAGE_ID, MESSAGE_ID)

    cpdef MessageFrame unpack(self):
        """A fresh copy of every OpenWire field."""
        cdef Reader r
        seek(&r, self.frame, self.start)
        return read_fields(&r, self.code)

    cdef object get_destination(self):
        return destination_at(self.frame, self.index.destination)

    cdef bint has_target_consumer(self) except -1:
        cdef Reader r
        seek(&r, self.frame, self.index.target_consumer_id)
        return read_cached(&r, CONSUMER_ID, CONSUMER_ID) is not None

    cdef object get_data_structure(self):
        with cython.critical_section(self):
            if self.known_structure is None:
                structure = decode_structure(self)
                if self.known_structure is None:  # decoding may have let another thread in
                    self.known_structure = structure
            return self.known_structure

    cdef object get_property(self, object key, object default):
        cdef ow_span span = self.index.marshalled_properties
        cdef const uint8_t* data = self.frame.data + span.at
        if span.size >= 4 and ow_load32(data) > SMALL_MAP:
            with cython.critical_section(self):
                if self.lookups >= SEARCHES:
                    return all_properties(self).get(key, default)
                self.lookups += 1
        return find_value(data, span.size, key, default)

    def _delivered_again(self):
        """The same message as a delivery of its own, sharing the frame."""
        cdef Message again = Message.__new__(Message)
        again.frame, again.code = self.frame, self.code
        again.start, again.index = self.start, self.index
        again.dispatch_destination, again.expires_at = self.dispatch_destination, self.expires_at
        again.failures, again.position = self.failures, self.position
        again.redeliveries = self.redeliveries + 1
        return again

    def ack(self):
        """Acknowledge the message. This never waits, and does nothing the second time."""
        with cython.critical_section(self):
            owner = self.owner
        if owner is not None:
            owner.acknowledge(self)

    def reject(self, cause=None, *, redeliver=True):
        """Have the message delivered again under the redelivery policy, and then dead-lettered.

        With `redeliver=False` it goes to the dead-letter queue at once. This never waits.
        """
        with cython.critical_section(self):
            owner = self.owner
        if owner is None:
            raise Error("can't reject a message that is acknowledged, browsed or embedded")
        owner.reject(self, cause, redeliver)

    @property
    def id(self):
        """The JMSMessageID."""
        identity = self.wire_id()
        return None if identity is None else str(identity)

    @property
    def kind(self):
        """The body's form: "text", "bytes", "map", "stream", "plain", "object" or "blob"."""
        return KINDS[self.code - PLAIN_MESSAGE]

    @property
    def body(self):
        """The body, as a Python value. Raises `ProtocolError` if it is corrupt."""
        with cython.critical_section(self):
            if self.known_body is None:
                body = body_of(self, False)
                if self.known_body is None:  # inflating lets other threads in
                    self.known_body = body
            return self.known_body

    @property
    def typed_body(self):
        """The body, with `amqfast.java` wrappers where a plain value would lose its Java type."""
        return body_of(self, True) if self.code in (MAP_MESSAGE, STREAM_MESSAGE) else self.body

    @property
    def properties(self):
        """The properties, as a read-only mapping."""
        cdef Properties properties = Properties.__new__(Properties)
        properties.message = self
        return properties

    @property
    def typed_properties(self):
        """A dict of the properties, with wrappers as in `typed_body`."""
        return decode_properties(self, True)

    @property
    def data_structure(self):
        """What an advisory carries: one of `amqfast.commands`, or a `Message`. Otherwise None."""
        return self.get_data_structure()

    @property
    def destination(self):
        """Where the message was sent."""
        return self.get_destination()

    @property
    def original_destination(self):
        """Where it was first sent, if the broker has moved it, as to a dead-letter queue."""
        return destination_at(self.frame, self.index.original_destination)

    @property
    def reply_to(self):
        """Where the sender wants an answer, or None."""
        cdef Reader r
        seek(&r, self.frame, self.index.reply_to)
        return read_nested(&r, QUEUE, TEMPORARY_TOPIC)

    @property
    def type(self):
        """The JMSType, or None."""
        return string_at(self.frame.data, self.index.type)

    @property
    def correlation_id(self):
        """The JMSCorrelationID, or None."""
        return string_at(self.frame.data, self.index.correlation_id)

    @property
    def group(self):
        """The message group, or None."""
        return string_at(self.frame.data, self.index.group_id)

    @property
    def group_sequence(self):
        """The message's number in its group."""
        return self.index.group_sequence

    @property
    def user_id(self):
        """Who sent it, if the broker is set to say so."""
        return string_at(self.frame.data, self.index.user_id)

    @property
    def timestamp(self):
        """When it was sent, by the sender's clock, or None."""
        return moment(self.index.timestamp)

    @property
    def expiration(self):
        """When it expires, or None."""
        return moment(self.index.expiration)

    @property
    def broker_in_time(self):
        """When it reached the broker, by the broker's clock, or None."""
        return moment(self.index.broker_in_time)

    @property
    def priority(self):
        """From 0 to 9."""
        return self.index.priority

    @property
    def persistent(self):
        """Whether it was sent to survive a restart of the broker."""
        return self.index.persistent

    @property
    def compressed(self):
        """Whether the body travelled compressed."""
        return self.index.compressed

    @property
    def redelivered(self):
        """Whether it may have been delivered before."""
        return self.redeliveries > 0

    @property
    def delivery_count(self):
        """1 on the first delivery, and one more on each repeat."""
        return <int64_t>self.redeliveries + 1

    def __repr__(self):
        size = self.index.content.size
        return f"<Message {self.id!r} on {self.destination!r}: {self.kind}, {size} bytes>"


cdef object destination_at(Frame frame, Mark at):
    cdef Reader r
    seek(&r, frame, at)
    return read_cached(&r, QUEUE, TEMPORARY_TOPIC)


cdef object decode_structure(Message message):
    cdef Reader r
    seek(&r, message.frame, message.index.data_structure)
    cdef int code = nested_code(&r, 1, 255)
    if not PLAIN_MESSAGE <= code <= BLOB_MESSAGE:
        return read_fields(&r, code) if code else None
    cdef Message embedded = Message.__new__(Message)
    embedded.frame = message.frame
    if message.frame.embedded != NULL and message.frame.embedded.at == r.cursor.at:
        embedded.code, embedded.start = code, mark(&r.cursor)
        embedded.index = message.frame.embedded.index
    else:
        embedded.scan(&r, code)
    embedded.redeliveries = max(embedded.index.redelivery_counter, 0)
    return embedded


cdef object body_of(Message message, bint typed):
    cdef ow_span span = message.index.content
    if message.code == BLOB_MESSAGE:
        fields = message.unpack()
        return Blob(fields.remote_blob_url, fields.mime_type)
    return decode_body(
        message.code, message.frame.data + span.at, span.size, message.index.compressed, typed
    )


cdef dict decode_properties(Message message, bint typed):
    cdef ow_span span = message.index.marshalled_properties
    return decode_map(message.frame.data + span.at, span.size, typed)


cdef dict all_properties(Message message):
    with cython.critical_section(message):
        if message.known_properties is None:
            message.known_properties = decode_properties(message, False)
            message.lookups = SEARCHES
        return <dict>message.known_properties


@cython.final
@cython.no_gc
@cython.freelist(8)
@cython.collection_type("mapping")
cdef class Properties:
    """A message's properties: a read-only mapping that decodes only what is asked for."""

    def __init__(self):
        raise TypeError("properties come from messages; to send some, pass a dict")

    cdef bytes encoded(self):
        cdef ow_span span = self.message.index.marshalled_properties
        cdef const uint8_t* data = self.message.frame.data + span.at
        if span.size < 4 or <int>ow_load32(data) <= 0:
            return None
        return PyBytes_FromStringAndSize(<const char*>data, span.size)

    def get(self, key, default=None):
        return self.message.get_property(key, default)

    def __getitem__(self, key):
        value = self.message.get_property(key, MISSING)
        if value is MISSING:
            raise KeyError(key)
        return value

    def __contains__(self, key):
        return self.message.get_property(key, MISSING) is not MISSING

    def __iter__(self):
        return iter(all_properties(self.message))

    def __len__(self):
        return len(all_properties(self.message))

    def keys(self):
        return all_properties(self.message).keys()

    def values(self):
        return all_properties(self.message).values()

    def items(self):
        return all_properties(self.message).items()

    def __eq__(self, other):
        if not isinstance(other, Mapping):
            return NotImplemented
        return all_properties(self.message) == dict(other)

    def __repr__(self):
        return repr(all_properties(self.message))


Mapping.register(Properties)
