"""Python values to and from a message's content and properties."""

cimport cython
from cpython.buffer cimport PyBUF_READ, PyObject_CheckBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory

from amqfast._wire.native cimport (
    BLOB_MESSAGE,
    BYTES_MESSAGE,
    MAP_MESSAGE,
    MAX_INFLATED,
    OBJECT_MESSAGE,
    PLAIN_MESSAGE,
    STREAM_MESSAGE,
    TEXT_MESSAGE,
    ow_load32,
    ow_store,
    store_text,
    text_size,
)
from amqfast._wire.text cimport decode_text
from amqfast._wire.values cimport (
    decode_map,
    decode_stream,
    encode_map,
    encode_stream,
    map_nests,
    snapshot,
)

from collections.abc import Mapping
from numbers import Number

from amqfast.errors import InvalidMessage, MessageTooLarge, ProtocolError
from amqfast.java import Blob, Serialized


cdef enum:
    INFLATE_STEP = 1024 * 1024


@cython.no_gc
cdef class EncodedMap:
    """A mapping that still has its wire form, and so is sent on with its Java types."""

    cdef bytes encoded(self):
        return None


cpdef bytes encode_properties(object mapping):
    """The wire form of a message's properties, or None if there are none."""
    if mapping is None:
        return None
    if type(mapping) is not dict:
        if isinstance(mapping, EncodedMap):
            return (<EncodedMap>mapping).encoded()
        if not isinstance(mapping, Mapping):
            raise InvalidMessage(f"properties are a mapping, not a {type(mapping).__name__}")
    return encode_map(mapping, "the property") if mapping else None


cpdef int set_body(MessageFrame frame, object body, bint compress) except -1:
    """Set a frame's kind and content from a Python value. A failure leaves it as it was."""
    cdef bytes content = None
    cdef str url = None, mime_type = None
    cdef int kind
    if frame is None:
        raise TypeError("set_body needs a MessageFrame")
    if isinstance(body, str):
        kind, content = TEXT_MESSAGE, encode_text(body)
    elif isinstance(body, bytes):
        kind, content = BYTES_MESSAGE, snapshot(body)
    elif body is None:
        kind = PLAIN_MESSAGE
    elif isinstance(body, (list, tuple)):
        kind, content = STREAM_MESSAGE, encode_stream(body)
    elif isinstance(body, dict) or isinstance(body, Mapping):
        kind, content = MAP_MESSAGE, encode_map(body, "the body's entry")
    elif PyObject_CheckBuffer(body) and not isinstance(body, Number):
        kind, content = BYTES_MESSAGE, snapshot(body)
    elif isinstance(body, Serialized):
        kind, content = OBJECT_MESSAGE, snapshot(body.data)
    elif isinstance(body, Blob):
        if not isinstance(body.url, str) or not isinstance(body.mime_type, (str, type(None))):
            raise InvalidMessage("a Blob's URL and MIME type are str")
        kind, url, mime_type = BLOB_MESSAGE, body.url, body.mime_type
    else:
        raise InvalidMessage(
            f"a body can't be of type {type(body).__name__}; send str, bytes, dict, list or None"
        )
    compress = compress and content is not None and len(content) > 0
    frame.content = deflate(kind, content) if compress else content
    frame.kind = kind
    frame.compressed = compress
    frame.remote_blob_url = url
    frame.mime_type = mime_type
    return 0


cpdef bint nests(MessageFrame frame) except -1:
    """Whether the body is a map that holds a map or a list."""
    if frame is None or frame.kind != MAP_MESSAGE or not frame.content:
        return False
    cdef bytes content = frame.content
    if frame.compressed:
        content = inflate(MAP_MESSAGE, content, len(content))
    return map_nests(content, len(content))


cdef bytes encode_text(object text):
    cdef size_t size = text_size(text, True)
    cdef bytes content = PyBytes_FromStringAndSize(NULL, 4 + size)
    cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(content)
    ow_store(out, size, 4)
    store_text(out + 4, text, True, size)
    return content


cdef bytes deflate(int kind, bytes content):
    import zlib

    if len(content) > MAX_INFLATED:
        raise MessageTooLarge(
            f"the body takes {len(content)} bytes before compression, and the limit is "
            f"{<int>MAX_INFLATED}"
        )
    packed = zlib.compress(content)
    return (<object>len(content)).to_bytes(4, "big") + packed if kind == BYTES_MESSAGE else packed


cdef bytes inflate(int kind, const uint8_t* data, size_t size):
    import io
    import zlib

    cdef size_t at = 4 if kind == BYTES_MESSAGE else 0  # Java's claim of the plain length
    cdef size_t total = 0, step
    inflater = zlib.decompressobj()
    plain = io.BytesIO()  # grows in place, and gives its bytes up without a copy
    try:
        while at < size and not inflater.eof:
            step = min(size - at, <size_t>INFLATE_STEP // 16)
            packed = PyMemoryView_FromMemory(<char*>data + at, step, PyBUF_READ)
            at += step
            while piece := inflater.decompress(packed, INFLATE_STEP):
                total += len(piece)
                if total > MAX_INFLATED:
                    raise ProtocolError(
                        f"a compressed body inflates past the limit of {<int>MAX_INFLATED} bytes"
                    )
                plain.write(piece)
                if inflater.eof:
                    break
                packed = inflater.unconsumed_tail
    except zlib.error as error:
        raise ProtocolError(f"a compressed body is corrupt: {error}") from None
    # Artemis leaves the trailer out. That is harmless where a length or a count shows a loss.
    if inflater.eof or (total and kind in (TEXT_MESSAGE, MAP_MESSAGE)):
        return plain.getvalue()
    if kind == BYTES_MESSAGE and size >= 4 and total == ow_load32(data):
        return plain.getvalue()
    raise ProtocolError("a compressed body is cut short")


cdef object decode_body(int kind, const uint8_t* data, size_t size, bint compressed, bint typed):
    cdef bytes plain = None
    if kind == PLAIN_MESSAGE:
        return None
    if compressed and size:
        plain = inflate(kind, data, size)
        data, size = plain, len(plain)
    if kind == TEXT_MESSAGE:
        if size == 0 or (size >= 4 and ow_load32(data) >> 31):
            return None
        if size < 4 or ow_load32(data) > size - 4:
            raise ProtocolError("a text body is shorter than it claims")
        return decode_text(data + 4, ow_load32(data))
    if kind == MAP_MESSAGE:
        return decode_map(data, size, typed)
    if kind == STREAM_MESSAGE:
        return decode_stream(data, size, typed)
    if plain is None:
        plain = PyBytes_FromStringAndSize(<const char*>data, size)
    return plain if kind == BYTES_MESSAGE else Serialized(plain)
