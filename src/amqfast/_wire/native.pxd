# The C primitives in csrc/, and the numbers that the whole codec shares.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef enum:  # docs/limits.md explains each
    MAX_DEPTH = 128
    MAX_REFERENCES = 4096
    MAX_VALUES = 5_000_000
    MAX_INFLATED = 256 * 1024 * 1024
    MAX_HANDSHAKE = 1024 * 1024
    MAX_FRAME = 0x7FFFFFF0

cdef enum:  # the type codes that hand-written code needs
    WIRE_FORMAT_INFO = 1
    PRODUCER_ACK = 19
    MESSAGE_DISPATCH = 21
    PLAIN_MESSAGE = 23
    BYTES_MESSAGE = 24
    MAP_MESSAGE = 25
    OBJECT_MESSAGE = 26
    STREAM_MESSAGE = 27
    TEXT_MESSAGE = 28
    BLOB_MESSAGE = 29
    QUEUE = 100
    TEMPORARY_TOPIC = 103
    MESSAGE_ID = 110
    CONSUMER_ID = 122
    PRODUCER_ID = 123

cdef struct Format:
    uint8_t version
    uint8_t tight
    uint8_t stack_trace
    uint16_t cache_size  # zero when the cache is off


cdef extern from "ow_cursor.h" nogil:
    ctypedef struct ow_cursor:
        const uint8_t* data
        uint64_t at, end, flags
        uint32_t flags_at, flags_end
        bint overrun

    ctypedef struct ow_span:
        uint32_t at, size

    ow_cursor ow_open(const uint8_t* data, uint64_t size)
    uint32_t ow_load32(const uint8_t* p)
    uint8_t ow_u8(ow_cursor* c)
    uint16_t ow_u16(ow_cursor* c)
    uint32_t ow_u32(ow_cursor* c)
    uint64_t ow_u64(ow_cursor* c)
    ow_span ow_take(ow_cursor* c, uint32_t size)
    void ow_open_flags(ow_cursor* c)
    bint ow_flag(ow_cursor* c, bint tight)
    int64_t ow_long(ow_cursor* c, bint tight)
    ow_span ow_string(ow_cursor* c, bint tight)
    ow_span ow_bytes(ow_cursor* c, bint tight)


cdef extern from "ow_output.h" nogil:
    ctypedef struct ow_output:
        uint8_t* data
        size_t size, capacity
        bint failed

    void ow_release(ow_output* o)
    uint8_t* ow_extend(ow_output* o, size_t size)
    void ow_store(uint8_t* p, uint64_t value, int width)
    void ow_put(ow_output* o, uint64_t value, int width)
    void ow_put_raw(ow_output* o, const void* data, size_t size)
    void ow_put_bit(ow_output* o, size_t index, bint value)


cdef extern from "ow_pool.h" nogil:
    ctypedef struct ow_pool:
        pass

    size_t ow_pool_size(size_t size)
    void* ow_pool_take(ow_pool* pool, size_t size)
    bint ow_pool_give(ow_pool* pool, void* block, size_t size)


cdef extern from "ow_text.h" nogil:
    uint64_t ow_mix(uint64_t hash, uint64_t value)
    uint64_t ow_hash(const uint8_t* p, size_t size)
    bint ow_is_ascii(const uint8_t* p, size_t size)
    size_t ow_standardize(const uint8_t* p, size_t size, uint8_t* out)
    size_t ow_text_size(const void* text, int width, size_t length, bint modified)
    void ow_encode_text(
        const void* text, int width, size_t length, bint modified, uint8_t* out, size_t size
    )


cdef extern from "Python.h":
    object PyUnicode_New(Py_ssize_t length, Py_UCS4 highest)
    void* PyUnicode_DATA(object text)
    int PyUnicode_KIND(object text)
    bint PyUnicode_IS_ASCII(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)
    const bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"
    const bint RECYCLING "CYTHON_USE_FREELISTS"  # off without the GIL, and under a sanitizer


cdef inline size_t text_size(object text, bint modified) noexcept:
    return ow_text_size(
        PyUnicode_DATA(text), PyUnicode_KIND(text), PyUnicode_GET_LENGTH(text), modified
    )


cdef inline void store_text(uint8_t* out, object text, bint modified, size_t size) noexcept:
    """Write a str, whose `text_size` is `size`. Nothing happens if `out` is NULL."""
    if out != NULL:
        ow_encode_text(
            PyUnicode_DATA(text), PyUnicode_KIND(text), PyUnicode_GET_LENGTH(text), modified,
            out, size,
        )
