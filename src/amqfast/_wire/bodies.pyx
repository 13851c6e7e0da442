"""Python values to a message's content and properties."""

from cpython.buffer cimport PyObject_CheckBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t

from amqfast._wire.content cimport inflate
from amqfast._wire.message cimport Properties
from amqfast._wire.native cimport (
    BLOB_MESSAGE,
    BYTES_MESSAGE,
    MAP_MESSAGE,
    MAX_INFLATED,
    OBJECT_MESSAGE,
    PLAIN_MESSAGE,
    STREAM_MESSAGE,
    TEXT_MESSAGE,
    ow_store,
    store_text,
    text_size,
)
from amqfast._wire.values cimport encode_map, encode_stream, map_nests, snapshot

from collections.abc import Mapping
from numbers import Number

from amqfast.errors import InvalidMessage, MessageTooLarge
from amqfast.java import Blob, NullText, Serialized


cpdef bytes encode_properties(object mapping, bint modified_keys=False):
    """The wire form of a message's properties, or None if there are none.

    `modified_keys` writes names in modified UTF-8, the only form that older releases of Java read.
    """
    if mapping is None:
        return None
    if type(mapping) is not dict:
        if isinstance(mapping, Properties):
            return (<Properties>mapping).encoded()
        if not isinstance(mapping, Mapping):
            raise InvalidMessage(f"properties are a mapping, not a {type(mapping).__name__}")
    return encode_map(mapping, "the property", modified_keys) if mapping else None


cpdef int set_body(
    MessageFrame frame, object body, bint compress, bint modified_keys=False
) except -1:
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
        kind, content = MAP_MESSAGE, encode_map(body, "the body's entry", modified_keys)
    elif PyObject_CheckBuffer(body) and not isinstance(body, Number):
        kind, content = BYTES_MESSAGE, snapshot(body)
    elif isinstance(body, NullText):
        kind = TEXT_MESSAGE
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
