"""Commands to frames, in one pass."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memmove, memset

cimport amqfast._wire.structures as s
from amqfast._wire.native cimport (
    BLOB_MESSAGE,
    MAX_DEPTH,
    PLAIN_MESSAGE,
    WIRE_FORMAT_INFO,
    PyUnicode_GET_LENGTH,
    ow_extend,
    ow_put,
    ow_put_bit,
    ow_put_raw,
    ow_release,
    ow_store,
    store_text,
    text_size,
)
from amqfast._wire.text cimport destination_code
from amqfast._wire.values cimport encode_map

from amqfast.errors import InvalidMessage, MessageTooLarge


cdef enum:
    LARGE_CONTENT = 64 * 1024  # worth a write of its own, to save the copy
    MAX_SHORT = 0x7FFF  # Java reads counts as signed

cdef object UNUSED = object()


@cython.final
cdef class Writer:
    """The output buffer and the marshalling cache of one link."""

    def __cinit__(self):
        self.replaced = []

    def __dealloc__(self):
        ow_release(&self.out)
        ow_release(&self.flags)

    cdef int use(self, Format format) except -1:
        self.format = format
        self.slots = [UNUSED] * format.cache_size
        memset(self.hints, 0, sizeof(self.hints))
        return 0

    cdef Py_ssize_t write_frame(self, object command, Py_ssize_t limit) except -1:
        """Append a frame and return its size, or fail and change nothing."""
        cdef size_t start = self.out.size
        cdef Py_ssize_t size
        cdef int code = code_of(command, 1, 255)
        self.flags.size = self.flag_count = self.depth = 0
        try:
            ow_put(&self.out, 0, 4)
            ow_put(&self.out, code, 1)
            write_fields(self, command, code)
            if self.format.tight:
                insert_flags(self, start + 5)
            if self.out.failed or self.flags.failed:
                raise MemoryError
            size = self.out.size - start - 4 + (0 if self.large is None else len(self.large))
            if size > limit:
                raise MessageTooLarge(
                    f"the message takes {size} bytes, and the broker's limit is {limit}"
                )
        except BaseException:
            self.out.size = start
            self.out.failed = self.flags.failed = False
            self.large = None
            memset(self.hints, 0, sizeof(self.hints))
            while self.replaced:
                number, former = self.replaced.pop()
                self.slots[number] = former
            raise
        if self.replaced:
            del self.replaced[:]
        ow_store(self.out.data + start, size, 4)
        return size + 4


cdef int insert_flags(Writer w, size_t at) except -1:
    cdef size_t count = w.flags.size
    cdef size_t prefix = 1 if count < 64 else 2 if count < 256 else 3
    cdef size_t end = w.out.size
    if count > MAX_SHORT:
        raise InvalidMessage("a command has more fields than one frame can hold")
    if ow_extend(&w.out, prefix + count) == NULL or w.out.failed:
        raise MemoryError
    cdef uint8_t* out = w.out.data + at
    memmove(out + prefix + count, out, end - at)
    if prefix == 1:
        ow_store(out, count, 1)
    elif prefix == 2:
        ow_store(out, 0xC000 | count, 2)
    else:
        ow_store(out, 0x800000 | count, 3)
    if count:
        memcpy(out + prefix, w.flags.data, count)
    w.large_at += prefix + count
    return 0


cdef int code_of(object value, int lowest, int highest) except -1:
    cdef int code
    if isinstance(value, s.Structure):
        code = (<s.Structure>value).type_code()
    else:
        code = destination_code(value)
    if not lowest <= code <= highest:
        raise InvalidMessage(f"this {type(value).__name__} has no place in an OpenWire frame")
    return code


cdef inline void magic(Writer w) noexcept:
    ow_put_raw(&w.out, <const char*>b"ActiveMQ", 8)


cdef inline void write_bool(Writer w, bint value) noexcept:
    if w.format.tight:
        ow_put_bit(&w.flags, w.flag_count, value)
        w.flag_count += 1
    else:
        ow_put(&w.out, value != 0, 1)


cdef inline void write_byte(Writer w, int value) noexcept:
    ow_put(&w.out, value, 1)


cdef inline void write_int(Writer w, int value) noexcept:
    ow_put(&w.out, value, 4)


cdef inline void write_long(Writer w, int64_t value) noexcept:
    if w.format.tight:
        write_tight_long(w, value)
    else:
        ow_put(&w.out, value, 8)


cdef void write_tight_long(Writer w, uint64_t value) noexcept:
    write_bool(w, value >> 16 != 0)
    write_bool(w, value >> 32 != 0 or 0 < value <= 0xFFFF)
    if value >> 32:
        ow_put(&w.out, value, 8)
    elif value >> 16:
        ow_put(&w.out, value, 4)
    elif value:
        ow_put(&w.out, value, 2)


cdef inline int write_string(Writer w, str text, const char* field) except -1:
    write_bool(w, text is not None)
    return 0 if text is None else write_text(w, text, field)


cdef int write_text(Writer w, str text, const char* field) except -1:
    cdef size_t size = text_size(text, True)
    # Loose encoding has room for twice this, but the broker couldn't pass it on to a tight link.
    if size >= MAX_SHORT:
        raise InvalidMessage(
            f"{field.decode()} takes {size} bytes, and OpenWire's limit is {MAX_SHORT - 1}"
        )
    if w.format.tight:
        write_bool(w, size == <size_t>PyUnicode_GET_LENGTH(text))
    ow_put(&w.out, size, 2)
    store_text(ow_extend(&w.out, size), text, True, size)
    return 0


cdef int write_bytes(Writer w, bytes data) except -1:
    write_bool(w, data is not None)
    if data is None:
        return 0
    ow_put(&w.out, len(data), 4)
    if len(data) >= LARGE_CONTENT and w.large is None:
        w.large, w.large_at = data, w.out.size
    else:
        ow_put_raw(&w.out, <const char*>data, len(data))
    return 0


cdef int write_map(Writer w, dict values) except -1:
    return write_bytes(w, None if values is None else encode_map(values, "the option", False))


cdef int descend(Writer w) except -1:
    w.depth += 1
    if w.depth > MAX_DEPTH:
        raise InvalidMessage(f"a command is nested deeper than the limit of {<int>MAX_DEPTH}")
    return 0


cdef inline int write_nested(Writer w, object value, int lowest, int highest) except -1:
    write_bool(w, value is not None)
    return 0 if value is None else write_present(w, value, lowest, highest)


cdef int write_present(Writer w, object value, int lowest, int highest) except -1:
    cdef int code = code_of(value, lowest, highest)
    ow_put(&w.out, code, 1)
    if w.format.tight and (PLAIN_MESSAGE <= code <= BLOB_MESSAGE or code == WIRE_FORMAT_INFO):
        write_bool(w, False)  # not pre-marshalled
    descend(w)
    write_fields(w, value, code)
    w.depth -= 1
    return 0


cdef int write_count(Writer w, Py_ssize_t count) except -1:
    if count > MAX_SHORT:
        raise InvalidMessage(f"an array of {count} is over OpenWire's limit of {<int>MAX_SHORT}")
    ow_put(&w.out, count, 2)
    return 0


cdef int write_array(Writer w, object values, int lowest, int highest) except -1:
    write_bool(w, values is not None)
    if values is not None:
        items = tuple(values)
        write_count(w, len(items))
        for item in items:
            write_nested(w, item, lowest, highest)
    return 0


@cython.boundscheck(False)
@cython.wraparound(False)
cdef int write_cached(Writer w, object value, int lowest, int highest) except -1:
    if not w.format.cache_size:
        return write_nested(w, value, lowest, highest)
    cdef Hint* hint = &w.hints[(<size_t><void*>value >> 4) % 64]
    if w.slots[hint.slot] is value and (value is None or lowest <= hint.code <= highest):
        write_bool(w, False)
        ow_put(&w.out, hint.slot, 2)
        return 0
    cdef int code = 0 if value is None else code_of(value, lowest, highest)
    cdef int number = slot_for(w, value)
    held = w.slots[number]
    cdef bint known = type(held) is type(value) and held == value
    write_bool(w, not known)
    ow_put(&w.out, number, 2)
    if not known:
        # The broker fills a slot after it has read what is nested there. Keep the same order.
        write_nested(w, value, lowest, highest)
        w.replaced.append((number, w.slots[number]))
    w.slots[number] = value
    hint[0] = Hint(number, code)
    return 0


cdef int slot_for(Writer w, object value) except -1:
    """The sender picks the slots, so each value's hash picks its own and nothing is searched."""
    if value is None or w.format.cache_size == 1:
        return 0
    cdef uint64_t digest = (<s.Id>value).digest() if isinstance(value, s.Id) else hash(value.name)
    return 1 + <int>(digest % <uint64_t>(w.format.cache_size - 1))


cdef int write_exception(Writer w, s.JavaException error) except -1:
    write_bool(w, error is not None)
    if error is None:
        return 0
    write_string(w, error.java_class, "an exception's class")
    write_string(w, error.message, "an exception's message")
    if w.format.stack_trace:
        stack = error.stack or ()
        write_count(w, len(stack))
        for *names, line in stack:
            if len(names) != 3:
                raise InvalidMessage("a stack entry is (class, method, file, line)")
            for name in names:
                write_string(w, name, "a stack entry")
            write_int(w, line)
        descend(w)
        write_exception(w, error.cause)
        w.depth -= 1
    return 0


include "writers.pxi"
