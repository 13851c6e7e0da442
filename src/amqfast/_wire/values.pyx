"""Tagged Java values: the stuff of properties, and of map and stream bodies."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_FromOrdinal
from libc.stdint cimport INT32_MAX, INT32_MIN, int8_t, int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, strlen

from amqfast._wire.native cimport (
    MAX_DEPTH,
    MAX_FRAME,
    MAX_VALUES,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_ASCII,
    ow_cursor,
    ow_extend,
    ow_open,
    ow_output,
    ow_put,
    ow_put_raw,
    ow_release,
    ow_span,
    ow_store,
    ow_take,
    ow_u8,
    ow_u16,
    ow_u32,
    ow_u64,
    store_text,
    text_size,
)
from amqfast._wire.text cimport decode_name, decode_text

from collections.abc import Mapping

from amqfast.errors import InvalidMessage, MessageTooLarge, ProtocolError
from amqfast.java import Byte, Char, Float, Long, Short


cdef enum:
    NOTHING, BOOLEAN, BYTE, CHAR, SHORT, INT, LONG, DOUBLE, FLOAT
    STRING, BYTES, MAP, LIST, BIG_STRING

cdef uint8_t[9] WIDTHS = [0, 1, 1, 2, 2, 4, 8, 8, 4]  # of the values before STRING, by tag

cdef struct Source:
    ow_cursor cursor
    bint typed
    int depth
    int count

cdef struct Sink:
    ow_output out
    bint stream
    int depth
    int count
    bint modified_keys


cdef inline Source open_source(const uint8_t* data, size_t size, bint typed) noexcept:
    cdef Source source
    source.cursor = ow_open(data, size)
    source.typed = typed
    source.depth = source.count = 0
    return source


cdef inline int check(Source* source) except -1:
    if source.cursor.overrun:
        raise ProtocolError("a message's properties or body end in the middle of a value")
    return 0


cdef object read_value(Source* source):
    cdef ow_cursor* c = &source.cursor
    cdef int tag = ow_u8(c)
    cdef ow_span span
    cdef int64_t number
    cdef uint32_t narrow
    cdef float single
    cdef double real
    source.count += 1
    if source.count > MAX_VALUES:
        raise ProtocolError(f"a message holds more than the limit of {<int>MAX_VALUES} values")
    if tag == STRING:
        span = ow_take(c, ow_u16(c))
        return decode_text(c.data + span.at, span.size)
    elif tag == INT:
        return <int32_t>ow_u32(c)
    elif tag == LONG:
        number = <int64_t>ow_u64(c)
        return Long(number) if source.typed and INT32_MIN <= number <= INT32_MAX else <object>number
    elif tag == BOOLEAN:
        return ow_u8(c) != 0
    elif tag == DOUBLE:
        number = <int64_t>ow_u64(c)
        memcpy(&real, &number, 8)
        return real
    elif tag == NOTHING:
        return None
    elif tag == BIG_STRING:
        span = ow_take(c, ow_u32(c))
        return decode_text(c.data + span.at, span.size)
    elif tag == BYTES:
        span = ow_take(c, ow_u32(c))
        return PyBytes_FromStringAndSize(<const char*>c.data + span.at, span.size)
    elif tag == MAP or tag == LIST:
        if source.depth >= MAX_DEPTH:
            raise ProtocolError(f"values are nested deeper than the limit of {<int>MAX_DEPTH}")
        source.depth += 1
        value = read_map(source) if tag == MAP else <object>read_list(source)
        source.depth -= 1
        return value
    elif tag == BYTE:
        value, wrapper = <int8_t>ow_u8(c), Byte
    elif tag == SHORT:
        value, wrapper = <int16_t>ow_u16(c), Short
    elif tag == CHAR:
        value, wrapper = PyUnicode_FromOrdinal(ow_u16(c)), Char
    elif tag == FLOAT:
        narrow = ow_u32(c)
        memcpy(&single, &narrow, 4)
        value, wrapper = single, Float
    else:
        raise ProtocolError(f"a message holds a value of the unknown type {tag}")
    return wrapper(value) if source.typed else value


cdef dict read_map(Source* source):
    cdef ow_span span
    cdef int32_t count = <int32_t>ow_u32(&source.cursor)
    check(source)
    if count < 0:
        return None
    cdef dict values = {}
    for _ in range(count):
        span = ow_take(&source.cursor, ow_u16(&source.cursor))
        key = decode_name(source.cursor.data + span.at, span.size)
        values.setdefault(key, read_value(source))  # the first of a name, as in find_value
        check(source)
    return values


cdef list read_list(Source* source):
    cdef list values = []
    cdef uint32_t count = ow_u32(&source.cursor)
    for _ in range(count):
        values.append(read_value(source))
        check(source)
    return values


cdef dict decode_map(const uint8_t* data, size_t size, bint typed):
    cdef Source source = open_source(data, size, typed)
    return (read_map(&source) if size else None) or {}


cdef list decode_stream(const uint8_t* data, size_t size, bint typed):
    cdef Source source = open_source(data, size, typed)
    cdef list values = []
    while source.cursor.at < size:
        values.append(read_value(&source))
    check(&source)
    return values


cdef inline bint skip_flat(ow_cursor* c) noexcept:
    """Step over a value, unless it is a map, a list or of an unknown type."""
    cdef int tag = ow_u8(c)
    if tag == STRING:
        ow_take(c, ow_u16(c))
    elif tag == BYTES or tag == BIG_STRING:
        ow_take(c, ow_u32(c))
    elif tag < STRING:
        ow_take(c, WIDTHS[tag])
    else:
        c.at -= 1
        return False
    return True


cdef object find_value(const uint8_t* data, size_t size, object key, object default):
    """Look one key up in an encoded map, decoding nothing else."""
    if size == 0 or not isinstance(key, str):
        return default
    cdef Source source = open_source(data, size, False)
    cdef ow_cursor c = ow_open(data, size)  # a local one stays in registers
    cdef ow_span name
    cdef const uint8_t* wanted = <const uint8_t*>PyUnicode_DATA(key)
    cdef size_t length = PyUnicode_GET_LENGTH(key)
    cdef bint verbatim = PyUnicode_IS_ASCII(key) and strlen(<const char*>wanted) == length
    cdef bint found
    cdef int32_t count = <int32_t>ow_u32(&c)
    while count > 0 and not c.overrun:
        count -= 1
        name = ow_take(&c, ow_u16(&c))
        if verbatim:
            found = name.size == length and memcmp(data + name.at, wanted, length) == 0
        else:
            found = name.size >= length and decode_text(data + name.at, name.size) == key
        if found or not skip_flat(&c):
            source.cursor = c
            value = read_value(&source)
            if found:
                check(&source)
                return value
            c = source.cursor
    source.cursor.overrun = c.overrun
    check(&source)
    return default


cdef bint map_nests(const uint8_t* data, size_t size) except -1:
    cdef ow_cursor c = ow_open(data, size)
    cdef int32_t count = <int32_t>ow_u32(&c)
    while count > 0 and not c.overrun:
        count -= 1
        ow_take(&c, ow_u16(&c))
        if not skip_flat(&c):
            return True
    return False


cdef bytes snapshot(object buffer):
    """A buffer's bytes, safe from later changes to it."""
    return <bytes>buffer if type(buffer) is bytes else memoryview(buffer).tobytes()


cdef inline void put_tagged(Sink* sink, int tag, uint64_t value, int width) noexcept:
    cdef uint8_t* out = ow_extend(&sink.out, 1 + width)
    if out != NULL:
        out[0] = tag
        ow_store(out + 1, value, width)


cdef int write_text(Sink* sink, object text) except -1:
    # Java writes modified UTF-8 everywhere, but reads a map's own values as standard UTF-8.
    cdef bint modified = sink.stream or sink.depth > 0
    cdef size_t size = text_size(text, modified)
    if size > 0xFFFF:  # Java switches sooner, but Artemis 2.58 misreads a big string in a stream
        put_tagged(sink, BIG_STRING, size, 4)
    else:
        put_tagged(sink, STRING, size, 2)
    store_text(ow_extend(&sink.out, size), text, modified, size)
    return 0


cdef int write_integer(Sink* sink, object value) except -1:
    cdef int overflow = 0
    cdef int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow)
    cdef bint plain = type(value) is int
    if overflow:
        raise InvalidMessage("is an int that doesn't fit the 64 bits of a Java long")
    if not INT32_MIN <= number <= INT32_MAX or (not plain and isinstance(value, Long)):
        put_tagged(sink, LONG, number, 8)
    elif not plain and isinstance(value, Short):
        put_tagged(sink, SHORT, number, 2)
    elif not plain and isinstance(value, Byte):
        put_tagged(sink, BYTE, number, 1)
    else:
        put_tagged(sink, INT, number, 4)
    return 0


cdef int write_real(Sink* sink, object value) except -1:
    cdef double real = value
    cdef float single
    cdef uint64_t wide
    cdef uint32_t narrow
    if type(value) is not float and isinstance(value, Float):
        single = <float>real
        memcpy(&narrow, &single, 4)
        put_tagged(sink, FLOAT, narrow, 4)
    else:
        memcpy(&wide, &real, 8)
        put_tagged(sink, DOUBLE, wide, 8)
    return 0


cdef int write_value(Sink* sink, object value) except -1:
    """An InvalidMessage from here lacks its subject, which the outermost caller adds."""
    sink.count += 1
    if sink.count > MAX_VALUES:
        raise InvalidMessage(f"is past the limit of {<int>MAX_VALUES} values in a message")
    if isinstance(value, str):
        if type(value) is str or not isinstance(value, Char):
            return write_text(sink, value)
        put_tagged(sink, CHAR, ord(value), 2)
    elif value is True or value is False:
        put_tagged(sink, BOOLEAN, value is True, 1)
    elif isinstance(value, int):
        write_integer(sink, value)
    elif isinstance(value, float):
        write_real(sink, value)
    elif value is None:
        ow_put(&sink.out, NOTHING, 1)
    elif isinstance(value, (bytes, bytearray, memoryview)):
        # Not any buffer: NumPy's numbers are buffers too, and must not turn into bytes.
        data = snapshot(value)
        put_tagged(sink, BYTES, len(data), 4)
        ow_put_raw(&sink.out, <const char*>data, len(data))
    elif isinstance(value, (dict, list, tuple)) or isinstance(value, Mapping):
        write_nested(sink, value)
    else:
        raise InvalidMessage(
            f"holds a value of type {type(value).__name__}; a message can carry str, int, float, "
            "bool, bytes, None, dict and list"
        )
    return 0


cdef int write_nested(Sink* sink, object value) except -1:
    if sink.stream:
        raise InvalidMessage(f"is a {type(value).__name__}, which Java can't read from a stream")
    if sink.depth >= MAX_DEPTH:
        raise InvalidMessage(f"is nested deeper than the limit of {<int>MAX_DEPTH}")
    sink.depth += 1
    if isinstance(value, (list, tuple)):
        items = tuple(value)
        put_tagged(sink, LIST, len(items), 4)
        for item in items:
            write_value(sink, item)
    else:
        ow_put(&sink.out, MAP, 1)
        write_map(sink, value, None)
    sink.depth -= 1
    return 0


cdef int write_map(Sink* sink, object mapping, str noun) except -1:
    cdef size_t start = sink.out.size, size
    cdef uint32_t count = 0
    ow_put(&sink.out, 0, 4)
    for key, value in mapping.items():
        try:
            if not isinstance(key, str):
                raise InvalidMessage(f"has a name of type {type(key).__name__}, not str")
            size = text_size(key, sink.modified_keys)
            if size > 0xFFFF:
                raise InvalidMessage("has a name that is over the limit of 65535 bytes")
            if size == 0 and noun is not None:
                raise InvalidMessage("has an empty name")
            ow_put(&sink.out, size, 2)
            store_text(ow_extend(&sink.out, size), key, sink.modified_keys, size)
            write_value(sink, value)
        except InvalidMessage as error:
            if noun is None:
                raise
            raise InvalidMessage(f"{noun} {key!r:.100} {error}") from None
        count += 1
    if not sink.out.failed:
        ow_store(sink.out.data + start, count, 4)
    return 0


cdef inline Sink open_sink(bint stream) noexcept:
    return Sink(ow_output(NULL, 0, 0, False), stream, 0, 0, False)


cdef bytes written(Sink* sink):
    if sink.out.failed:
        raise MemoryError
    if sink.out.size > MAX_FRAME:
        raise MessageTooLarge(f"{sink.out.size} bytes are over OpenWire's limit of 2 GiB")
    return PyBytes_FromStringAndSize(<const char*>sink.out.data, sink.out.size)


cdef bytes encode_map(object mapping, str noun, bint modified_keys):
    """`noun` is what an error calls an entry."""
    cdef Sink sink = open_sink(False)
    sink.modified_keys = modified_keys
    try:
        write_map(&sink, mapping, noun)
        return written(&sink)
    finally:
        ow_release(&sink.out)


cdef bytes encode_stream(object items):
    cdef Sink sink = open_sink(True)
    try:
        for item in items:
            try:
                write_value(&sink, item)
            except InvalidMessage as error:
                raise InvalidMessage(f"item {sink.count - 1} of the body {error}") from None
        return written(&sink)
    finally:
        ow_release(&sink.out)
