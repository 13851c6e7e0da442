"""Java's types, for a body or property whose type on the wire matters.

A plain `int` travels as a Java int if it fits, else as a long, and a `float` as a double.
"""

from __future__ import annotations

from operator import index

TYPE_CHECKING = False  # importing `typing` takes longer than loading the whole codec
if TYPE_CHECKING:
    from typing import ClassVar, Self, SupportsFloat, SupportsIndex

__all__ = ["Blob", "Byte", "Char", "Float", "Int", "Long", "NullText", "Serialized", "Short"]


class _Integer(int):
    __slots__ = ()
    _bits: ClassVar[int]

    def __new__(cls, value: SupportsIndex) -> Self:
        number, limit = index(value), 1 << (cls._bits - 1)
        if not -limit <= number < limit:
            raise ValueError(f"a Java {cls.__name__.lower()} is from {-limit} to {limit - 1}")
        return super().__new__(cls, number)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"

    def __str__(self) -> str:
        return int.__repr__(self)


class Byte(_Integer):
    """An integer that travels as a Java byte: 8 bits, signed."""

    __slots__ = ()
    _bits = 8


class Short(_Integer):
    """An integer that travels as a Java short: 16 bits."""

    __slots__ = ()
    _bits = 16


class Int(_Integer):
    """An integer that travels as a Java int: 32 bits."""

    __slots__ = ()
    _bits = 32


class Long(_Integer):
    """An integer that travels as a Java long, however small it is."""

    __slots__ = ()
    _bits = 64


class Float(float):
    """A number that travels as a Java float. It is rounded to 32 bits at once."""

    __slots__ = ()

    def __new__(cls, value: SupportsFloat) -> Self:
        import struct

        try:
            (rounded,) = struct.unpack(">f", struct.pack(">f", float(value)))
        except OverflowError:
            raise ValueError(f"{value} is too large for a Java float") from None
        return super().__new__(cls, rounded)

    def __repr__(self) -> str:
        return f"Float({self})"

    def __str__(self) -> str:
        return float.__repr__(self)


class Char(str):
    """One character up to U+FFFF, which travels as a Java char."""

    __slots__ = ()

    def __new__(cls, value: str) -> Self:
        if len(value) != 1 or ord(value) > 0xFFFF:
            raise ValueError(f"a Java char is one character up to U+FFFF, not {value!r}")
        return super().__new__(cls, value)

    def __repr__(self) -> str:
        return f"Char({str.__repr__(self)})"


class NullText:
    """Send one for a text message whose text is null. Its receivers get `None` as the body."""

    __slots__ = ()


class Serialized:
    """The body of an object message: `data` is Java's serialized form, never deserialized."""

    __slots__ = ("data",)
    __match_args__ = ("data",)

    def __init__(self, data: bytes | bytearray | memoryview) -> None:
        self.data = data if type(data) is bytes else memoryview(data).tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Serialized) and other.data == self.data

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        return f"<Serialized: {len(self.data)} bytes>"


class Blob:
    """The body of a blob message: the `url` and `mime_type` of data that is never fetched."""

    __slots__ = ("mime_type", "url")
    __match_args__ = ("url", "mime_type")

    def __init__(self, url: str | None, mime_type: str | None = None) -> None:
        self.url = url
        self.mime_type = mime_type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and (other.url, other.mime_type) == (
            self.url,
            self.mime_type,
        )

    def __hash__(self) -> int:
        return hash((self.url, self.mime_type))

    def __repr__(self) -> str:
        # An FTP or HTTP address may carry a login.
        scheme, slashes, rest = (self.url or "").partition("://")
        shown = f"{scheme}://***@{rest.rpartition('@')[2]}" if slashes and "@" in rest else self.url
        return f"Blob({shown!r}, {self.mime_type!r})"
