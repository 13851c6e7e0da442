"""A link's two halves: bytes to commands, and commands to bytes. Each needs its user's lock."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.ref cimport Py_XDECREF
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memmove

from amqfast._wire.message cimport Message, keep_frame
from amqfast._wire.native cimport (
    BLOB_MESSAGE,
    CONSUMER_ID,
    MAX_FRAME,
    MAX_HANDSHAKE,
    MAX_REFERENCES,
    MESSAGE_DISPATCH,
    PLAIN_MESSAGE,
    PRODUCER_ACK,
    QUEUE,
    TEMPORARY_TOPIC,
    ow_flag,
    ow_load32,
    ow_open,
    ow_open_flags,
    ow_release,
    ow_u8,
    ow_u32,
)
from amqfast._wire.reading cimport Reader, finish, nested_code, read_cached, read_fields
from amqfast._wire.structures cimport ConsumerId, MessageDispatch

from collections import deque

from amqfast.errors import ProtocolError


cdef enum:
    HOME_SIZE = 256 * 1024
    SMALLEST_READ = 16 * 1024
    TRUSTED_SIZE = 16 * 1024 * 1024  # beyond this, a buffer grows only as its frame arrives
    KEPT_OUTPUT = 1024 * 1024
    JAVA_CACHE_SIZE = 16383  # what a negotiated size of zero means

cdef Format HANDSHAKE = Format(12, False, False, 0)


cdef Format negotiated(int version, bint tight, bint cache, int cache_size, bint stack_trace):
    if not 9 <= version <= 12:
        raise ProtocolError(f"OpenWire version {version} is not supported, only 9 to 12")
    if cache_size <= 0:
        cache_size = JAVA_CACHE_SIZE
    return Format(version, tight, stack_trace, min(cache_size, 0x7FFF) if cache else 0)


cdef Py_ssize_t frame_limit(int64_t max_frame_size) noexcept:
    return max_frame_size if 0 < max_frame_size < MAX_FRAME else MAX_FRAME


cdef object new_buffer(Py_ssize_t size):
    # While this view lives, nobody can resize the array and move its bytes.
    return memoryview(PyByteArray_FromStringAndSize(NULL, size))


@cython.final
cdef class Decoder:
    """Turns received bytes into commands. A `ProtocolError` is final.

    ProducerAcks are dropped unread, unless `producer_acks` is set.
    """

    def __cinit__(self):
        self.format = HANDSHAKE
        self.limit = MAX_HANDSHAKE
        self.references = <Reference*>PyMem_Malloc(MAX_REFERENCES * sizeof(Reference))
        if self.references == NULL:
            raise MemoryError
        self.home = new_buffer(HOME_SIZE)
        move_to(self, self.home)

    def __dealloc__(self):
        free_slots(self)
        PyMem_Free(self.references)

    def configure(
        self, int version, bint tight, bint cache, int cache_size, bint stack_trace,
        int64_t max_frame_size,
    ):
        """Use the negotiated settings from the next frame on."""
        cdef Format format = negotiated(version, tight, cache, cache_size, stack_trace)
        cdef Slot* slots = <Slot*>PyMem_Calloc(format.cache_size, sizeof(Slot))
        if slots == NULL:
            raise MemoryError
        free_slots(self)
        self.slots, self.format, self.limit = slots, format, frame_limit(max_frame_size)

    cpdef object writable(self):
        """A view to receive into, never empty. Report what went into it with `wrote`."""
        cdef Py_ssize_t held = self.end - self.start
        cdef Py_ssize_t size = 0
        if held >= 4 and ow_load32(self.data + self.start) <= <size_t>self.limit:
            size = 4 + <Py_ssize_t>ow_load32(self.data + self.start)
        if size <= HOME_SIZE or size <= held:
            make_room(self, SMALLEST_READ)
        elif self.buffer is self.home or self.end == self.capacity:
            # A large frame gets a buffer of its own, which its message will keep.
            move_to(self, new_buffer(min(<int64_t>size, max(TRUSTED_SIZE, 8 * <int64_t>held))))
        return self.buffer[self.end:]

    cpdef wrote(self, Py_ssize_t count):
        """Take in the first `count` bytes of the latest `writable` view."""
        if not 0 <= count <= self.capacity - self.end:
            raise ValueError(f"the view has no room for {count} bytes")
        self.end += count

    def feed(self, data):
        """Take in a copy of received bytes."""
        cdef Py_buffer view
        PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)
        try:
            if view.len:
                make_room(self, view.len)
                memmove(self.data + self.end, view.buf, view.len)
                self.end += view.len
        finally:
            PyBuffer_Release(&view)

    cpdef object next_command(self):
        """The next complete command, or None. A dispatched message comes as a `Message`."""
        cdef Reader r
        cdef uint32_t size
        cdef int code
        if self.failure is not None:
            raise ProtocolError(self.failure)
        while self.end - self.start >= 4:
            size = ow_load32(self.data + self.start)
            if size == 0 or size > <size_t>self.limit:
                raise ProtocolError(
                    f"a frame claims {size} bytes, and the limit is from 1 to {self.limit}"
                )
            if self.end - self.start - 4 < <Py_ssize_t>size:
                break
            r.cursor = ow_open(self.data + self.start + 4, size)
            self.start += 4 + size
            code = ow_u8(&r.cursor)
            if code == 0 or (code == PRODUCER_ACK and not self.producer_acks):
                continue
            r.format = self.format
            r.depth = r.embedded.at = 0
            r.slots = self.slots
            r.references = self.references
            r.reference = 0
            r.reference_end = MAX_REFERENCES
            if r.format.tight:
                ow_open_flags(&r.cursor)
            try:
                if code == MESSAGE_DISPATCH:
                    return read_dispatch(self, &r)
                command = read_fields(&r, code)
                finish(&r)
                return command
            except BaseException as error:
                # The cache may be half updated, so nothing after this frame can be trusted.
                self.failure = str(error) or type(error).__name__
                while r.reference:
                    r.reference -= 1
                    Py_XDECREF(self.references[r.reference].value)
                raise
        return None


cdef object read_dispatch(Decoder decoder, Reader* r):
    cdef int command_id = <int32_t>ow_u32(&r.cursor)
    cdef bint response_required = ow_flag(&r.cursor, r.format.tight)
    cdef ConsumerId consumer = read_cached(r, CONSUMER_ID, CONSUMER_ID)
    destination = read_cached(r, QUEUE, TEMPORARY_TOPIC)
    cdef int code = nested_code(r, PLAIN_MESSAGE, BLOB_MESSAGE)
    cdef Message message = None
    if code:
        message = Message.__new__(Message)
        message.scan(r, code)
    cdef int redeliveries = <int32_t>ow_u32(&r.cursor)
    finish(r)
    if message is None:
        return MessageDispatch(
            command_id=command_id, response_required=response_required, consumer_id=consumer,
            destination=destination, redelivery_counter=redeliveries,
        )
    if consumer is None:
        raise ProtocolError("a message was dispatched to no consumer")
    message.consumer_value = consumer.value
    message.dispatch_destination = destination
    message.redeliveries = max(redeliveries, 0)
    if decoder.buffer is not decoder.home and <Py_ssize_t>r.cursor.end > decoder.capacity // 2:
        message.frame = keep_frame(r, decoder.buffer)
        move_to(decoder, buffer_for(decoder, decoder.end - decoder.start))
    else:
        message.frame = keep_frame(r, None)
    return message


cdef void free_slots(Decoder decoder) noexcept:
    cdef int number
    for number in range(decoder.format.cache_size):
        Py_XDECREF(decoder.slots[number].value)
    PyMem_Free(decoder.slots)


cdef object buffer_for(Decoder decoder, Py_ssize_t size):
    return decoder.home if size <= HOME_SIZE else new_buffer(size)


cdef int move_to(Decoder decoder, object buffer) except -1:
    """Move the bytes that are still to be decoded to the start of `buffer`."""
    cdef Py_buffer* view = PyMemoryView_GET_BUFFER(buffer)
    decoder.end -= decoder.start
    if decoder.end and view.buf != decoder.data + decoder.start:
        memmove(view.buf, decoder.data + decoder.start, decoder.end)
    decoder.start = 0
    decoder.buffer, decoder.data, decoder.capacity = buffer, <uint8_t*>view.buf, view.len
    return 0


cdef int make_room(Decoder decoder, Py_ssize_t count) except -1:
    cdef Py_ssize_t held = decoder.end - decoder.start
    cdef bint fits = decoder.capacity - decoder.end >= count
    if held + count <= HOME_SIZE:
        if held <= SMALLEST_READ or not fits or decoder.buffer is not decoder.home:
            move_to(decoder, decoder.home)
    elif not fits:
        move_to(decoder, new_buffer(held + max(held // 2, count)))
    return 0


@cython.final
cdef class Encoder:
    """Turns commands into chunks of output. `pending` counts the bytes not yet taken."""

    def __cinit__(self):
        self.writer = Writer()
        self.writer.use(HANDSHAKE)
        self.limit = MAX_HANDSHAKE
        self.chunks = deque()

    def configure(
        self, int version, bint tight, bint cache, int cache_size, bint stack_trace,
        int64_t max_frame_size,
    ):
        """Use the negotiated settings from the next frame on."""
        self.writer.use(negotiated(version, tight, cache, cache_size, stack_trace))
        self.limit = frame_limit(max_frame_size)

    cpdef Py_ssize_t encode(self, command) except -1:
        """Append one frame and return its size. A failure changes nothing."""
        cdef Writer w = self.writer
        cdef Py_ssize_t size = w.write_frame(command, self.limit)
        if w.large is not None:
            self.chunks.append(PyBytes_FromStringAndSize(<char*>w.out.data, w.large_at))
            self.chunks.append(w.large)
            w.large = None
            w.out.size -= w.large_at
            memmove(w.out.data, w.out.data + w.large_at, w.out.size)
        self.pending += size
        return size

    cpdef object take(self):
        """The next chunk of output, as bytes, or None."""
        cdef Writer w = self.writer
        cdef bytes chunk
        if self.pending == 0:
            return None
        if <size_t>self.pending > w.out.size:
            chunk = self.chunks.popleft()
        else:
            chunk = PyBytes_FromStringAndSize(<char*>w.out.data, w.out.size)
            w.out.size = 0
            if w.out.capacity > KEPT_OUTPUT:
                ow_release(&w.out)
        self.pending -= len(chunk)
        return chunk
