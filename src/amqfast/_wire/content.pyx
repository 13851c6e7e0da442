"""A message's content to a Python value."""

from cpython.buffer cimport PyBUF_READ
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory

from amqfast._wire.native cimport (
    BYTES_MESSAGE,
    MAP_MESSAGE,
    MAX_INFLATED,
    PLAIN_MESSAGE,
    STREAM_MESSAGE,
    TEXT_MESSAGE,
    ow_load32,
)
from amqfast._wire.text cimport decode_text
from amqfast._wire.values cimport decode_map, decode_stream

from io import BytesIO

from amqfast.errors import ProtocolError
from amqfast.java import Serialized


cdef enum:
    INFLATE_STEP = 128 * 1024


cdef bytes inflate(int kind, const uint8_t* data, size_t size):
    if kind != BYTES_MESSAGE:
        # Artemis leaves the trailer off text. Its own length shows whether anything else is lost.
        plain = inflate_at_most(MAX_INFLATED, data, size, kind != TEXT_MESSAGE)
        return plain if len(plain) <= MAX_INFLATED else too_large()
    # Java compresses its whole buffer, spare room included, and puts the true length in front.
    if size < 4:
        return cut_short()
    cdef size_t length = ow_load32(data)
    if length > MAX_INFLATED:
        return too_large()
    plain = inflate_at_most(length, data + 4, size - 4, False)
    return plain[:length] if <size_t>len(plain) >= length else cut_short()


cdef bytes too_large():
    raise ProtocolError(f"a compressed body inflates past the limit of {<int>MAX_INFLATED} bytes")


cdef bytes cut_short():
    raise ProtocolError("a compressed body is cut short")


cdef bytes inflate_at_most(size_t limit, const uint8_t* data, size_t size, bint needs_trailer):
    """Inflate, but stop one byte past `limit`."""
    import zlib

    cdef size_t at = 0, total = 0, step
    inflater = zlib.decompressobj()
    plain = BytesIO()  # grows in place, and gives its bytes up without a copy
    packed = b""
    try:
        while total <= limit and not inflater.eof:
            if not packed and at < size:
                step = min(size - at, <size_t>INFLATE_STEP)
                packed = PyMemoryView_FromMemory(<char*>data + at, step, PyBUF_READ)
                at += step
            piece = inflater.decompress(packed, min(limit + 1 - total, <size_t>INFLATE_STEP))
            packed = inflater.unconsumed_tail
            if not piece and not packed and at == size:
                break
            total += <size_t>plain.write(piece)
    except zlib.error as error:
        raise ProtocolError(f"a compressed body is corrupt: {error}") from None
    if total <= limit and not inflater.eof and (needs_trailer or total == 0):
        return cut_short()
    return plain.getvalue()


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
