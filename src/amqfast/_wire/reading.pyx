"""Two ways through a frame: `read_*` makes objects, and `scan_*` only checks and steps over.

The broker overwrites cache slots as it goes, so a scan resolves each cached field at once and
keeps the result as a Reference. Whoever reads the frame later gets those, not the cache.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp

cimport amqfast._wire.structures as s
from amqfast._wire.native cimport (
    BLOB_MESSAGE,
    MAX_DEPTH,
    MAX_REFERENCES,
    PLAIN_MESSAGE,
    QUEUE,
    TEMPORARY_TOPIC,
    WIRE_FORMAT_INFO,
    ow_flag,
    ow_string,
    ow_take,
    ow_u8,
    ow_u16,
    ow_u32,
)
from amqfast._wire.native cimport ow_bytes, ow_long  # no-cython-lint: for the generated code
from amqfast._wire.text cimport decode_destination, decode_name
from amqfast._wire.values cimport decode_map

from amqfast.errors import ProtocolError


cdef enum:
    UNCACHED = 0xFFFF  # the slot number that Java sends when its cache is full


cdef int fail(Reader* r, str problem) except -1:
    # After an overrun every read gives zero, so any other complaint would mislead.
    raise ProtocolError("a frame ends in the middle of a field" if r.cursor.overrun else problem)


cdef int wrong_type(Reader* r, int code) except -1:
    return fail(r, f"a frame holds the unknown or misplaced type {code}")


cdef inline int expect(Reader* r, int code, int lowest, int highest, bint overrun) except -1:
    return 0 if lowest <= code <= highest or overrun else wrong_type(r, code)


cdef int too_deep(Reader* r) except -1:
    return fail(r, f"a frame is nested deeper than the limit of {<int>MAX_DEPTH}")


cdef int finish(Reader* r) except -1:
    if r.cursor.overrun or r.cursor.at != r.cursor.end:
        fail(r, f"a frame has {r.cursor.end - r.cursor.at} bytes after its last field")
    return 0


cdef inline int descend(Reader* r) except -1:
    r.depth += 1
    return too_deep(r) if r.depth > MAX_DEPTH else 0


cdef int magic(Reader* r) except -1:
    cdef ow_span span = ow_take(&r.cursor, 8)
    if span.size != 8 or memcmp(r.cursor.data + span.at, b"ActiveMQ", 8) != 0:
        fail(r, "the greeting is not OpenWire's")
    return 0


cdef str string_at(const uint8_t* data, ow_span span):
    return decode_name(data + span.at, span.size) if span.at else None


cdef inline bytes bytes_at(const uint8_t* data, ow_span span):
    return PyBytes_FromStringAndSize(<const char*>data + span.at, span.size) if span.at else None


cdef dict map_at(const uint8_t* data, ow_span span):
    return decode_map(data + span.at, span.size, True) if span.at else None


cdef inline str read_string(Reader* r):
    return string_at(r.cursor.data, ow_string(&r.cursor, r.format.tight))


cdef object read_destination(Reader* r, int code):
    cdef ow_span name = destination_name(r, code)
    return decode_destination(code, r.cursor.data + name.at, name.size)


cdef int scan_destination(Reader* r, int code) except -1:
    destination_name(r, code)
    return 0


cdef inline ow_span destination_name(Reader* r, int code) except *:
    if not QUEUE <= code <= TEMPORARY_TOPIC:
        wrong_type(r, code)
    return ow_string(&r.cursor, r.format.tight)


cdef inline int present_code(Reader* r, int lowest, int highest) except -1:
    cdef int code = ow_u8(&r.cursor)
    if not lowest <= code <= highest:
        return wrong_type(r, code)
    if r.format.tight and (PLAIN_MESSAGE <= code <= BLOB_MESSAGE or code == WIRE_FORMAT_INFO):
        if ow_flag(&r.cursor, True):
            return fail(r, "a frame embeds a pre-marshalled message, which no broker sends")
    return code


cdef int nested_code(Reader* r, int lowest, int highest) except -1:
    """Read what precedes a nested structure. Returns its type code, or zero for null."""
    return present_code(r, lowest, highest) if ow_flag(&r.cursor, r.format.tight) else 0


cdef inline object read_inner(Reader* r, int code):
    descend(r)
    value = read_fields(r, code)
    r.depth -= 1
    return value


cdef object read_nested(Reader* r, int lowest, int highest):
    if not ow_flag(&r.cursor, r.format.tight):
        return None
    return read_inner(r, present_code(r, lowest, highest))


cdef int scan_present(Reader* r, int lowest, int highest) except -1:
    cdef int code = present_code(r, lowest, highest)
    descend(r)
    scan_fields(r, code)
    r.depth -= 1
    return 0


cdef inline int scan_nested(Reader* r, int lowest, int highest) except -1:
    return scan_present(r, lowest, highest) if ow_flag(&r.cursor, r.format.tight) else 0


cdef object read_array(Reader* r, int lowest, int highest):
    if not ow_flag(&r.cursor, r.format.tight):
        return None
    cdef int count = ow_u16(&r.cursor)
    return tuple([read_nested(r, lowest, highest) for _ in range(count)])


cdef int scan_items(Reader* r, int lowest, int highest) except -1:
    cdef int count = ow_u16(&r.cursor)
    for _ in range(count):
        scan_nested(r, lowest, highest)
    return 0


cdef int bad_slot(Reader* r, int number) except -1:
    return fail(r, f"a frame refers to cache slot {number}, which holds nothing that fits")


cdef object fill_slot(Reader* r, int number, int lowest, int highest):
    cdef PyObject* old
    if number >= r.format.cache_size and number != UNCACHED:
        bad_slot(r, number)
    cdef int code = nested_code(r, lowest, highest)
    value = read_inner(r, code) if code else None
    if number != UNCACHED:
        old = r.slots[number].value
        Py_INCREF(value)
        r.slots[number] = Slot(<PyObject*>value, code)
        Py_XDECREF(old)
    return value


cdef inline PyObject* slot_value(Reader* r, int number, int lowest, int highest) except NULL:
    cdef Slot* slot
    if number < r.format.cache_size:
        slot = &r.slots[number]
        if slot.value == <PyObject*>None or lowest <= slot.code <= highest:
            return slot.value
    bad_slot(r, number)
    return NULL


cdef int hold(Reader* r, PyObject* value, uint64_t at) except -1:
    if r.reference >= r.reference_end:
        fail(r, f"a message has more than the limit of {<int>MAX_REFERENCES} cached fields")
    Py_XINCREF(value)
    r.references[r.reference] = Reference(value, <uint32_t>at)
    r.reference += 1
    return 0


cdef inline object recall(Reader* r, uint64_t at):
    while r.reference < r.reference_end and r.references[r.reference].at < at:
        r.reference += 1
    if r.reference < r.reference_end and r.references[r.reference].at == at:
        return <object>r.references[r.reference].value
    return None


cdef object read_cached(Reader* r, int lowest, int highest):
    if not r.format.cache_size:
        return read_nested(r, lowest, highest)
    cdef bint fresh = ow_flag(&r.cursor, r.format.tight)
    cdef int number = ow_u16(&r.cursor)
    cdef uint64_t at = r.cursor.at
    if r.slots == NULL:
        if fresh:
            scan_nested(r, lowest, highest)
        return recall(r, at)
    if fresh:
        return fill_slot(r, number, lowest, highest)
    return <object>slot_value(r, number, lowest, highest)


cdef int scan_fresh(Reader* r, int lowest, int highest) except -1:
    """Scan a cached field that brings its value along."""
    cdef int number = ow_u16(&r.cursor)
    cdef uint64_t at = r.cursor.at
    if r.slots == NULL:
        return scan_nested(r, lowest, highest)
    value = fill_slot(r, number, lowest, highest)
    return 0 if value is None else hold(r, <PyObject*>value, at)


cdef inline int scan_known(Reader* r, int number, uint64_t at, int lowest, int highest) except -1:
    """Scan a cached field that names a slot."""
    if r.slots == NULL:
        return 0
    cdef PyObject* value = slot_value(r, number, lowest, highest)
    return 0 if value == <PyObject*>None else hold(r, value, at)


cdef object read_exception(Reader* r):
    if not ow_flag(&r.cursor, r.format.tight):
        return None
    cdef s.JavaException error = s.JavaException(read_string(r), read_string(r))
    cdef int count
    if r.format.stack_trace:
        count = ow_u16(&r.cursor)
        stack = []
        while len(stack) < count and not r.cursor.overrun:
            place = [read_string(r) for _ in range(3)]
            stack.append((*place, <int32_t>ow_u32(&r.cursor)))
        error.stack = tuple(stack)
        descend(r)
        error.cause = read_exception(r)
        r.depth -= 1
    return error


cdef int index_message(Reader* r, int code, MessageIndex* index) except -1:
    if not r.format.cache_size:
        return index_tight(r, code, index) if r.format.tight else index_loose(r, code, index)
    if r.format.tight:
        return index_tight_cached(r, code, index)
    return index_loose_cached(r, code, index)


cdef int scan_MessageFrame(Reader* r, int code) except -1:
    cdef MessageIndex unused
    if r.depth > 1:
        return index_message(r, code, &unused)
    r.embedded.at = <uint32_t>r.cursor.at
    return index_message(r, code, &r.embedded.index)


include "readers.pxi"
