from cpython.object cimport PyObject
from libc.stdint cimport int8_t, int64_t, uint8_t, uint32_t, uint64_t

from amqfast._wire.native cimport Format, ow_cursor, ow_span


cdef struct Slot:  # of the unmarshalling cache
    PyObject* value  # NULL until the broker fills it
    int code

cdef struct Reference:  # what a cached field meant when it was scanned; nulls have none
    PyObject* value
    uint32_t at  # just past its slot number

cdef struct Mark:  # where a field starts
    uint64_t flags
    uint32_t flags_at
    uint32_t at

include "message_index.pxi"

cdef struct Embedded:  # the message inside an advisory, as its scan found it
    uint32_t at  # zero if there is none
    MessageIndex index

cdef struct Reader:
    ow_cursor cursor
    Format format
    int depth
    Slot* slots  # NULL when a scanned frame is read again
    Reference* references
    uint32_t reference
    uint32_t reference_end
    Embedded embedded


cdef inline Mark mark(ow_cursor* c) noexcept:
    return Mark(c.flags, c.flags_at, <uint32_t>c.at)


cdef str string_at(const uint8_t* data, ow_span span)
cdef int nested_code(Reader* r, int lowest, int highest) except -1
cdef object read_fields(Reader* r, int code)
cdef object read_nested(Reader* r, int lowest, int highest)
cdef object read_cached(Reader* r, int lowest, int highest)
cdef int index_message(Reader* r, int code, MessageIndex* index) except -1
cdef int finish(Reader* r) except -1
