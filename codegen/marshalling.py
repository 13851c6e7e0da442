"""Straight-line code that reads, scans and writes each type in the table.

The helpers that it calls are in `reading.pyx` and `writing.pyx`, which include it.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import product

from .table import CONCRETE, SCALARS, TYPES, Field, Type, code_range, cython_type

# What the cursor reads without making an object.
_RAW = {
    "bool": "ow_flag({c}, tight)",
    "byte": "<int8_t>ow_u8({c})",
    "int": "<int32_t>ow_u32({c})",
    "long": "ow_long({c}, tight)",
    "string": "ow_string({c}, tight)",
    "bytes": "ow_bytes({c}, tight)",
    "map": "ow_bytes({c}, tight)",
}
_MESSAGE = TYPES["MessageFrame"]
# Most messages have these, so a scan steps over them without a call.
_INLINED = ("Destination", "ProducerId", "MessageId")


def _indent(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)


def _each(type_: Type, side: str, statements: Callable[[Field], Iterable[str]]) -> Iterator[str]:
    for field in type_.fields:
        condition = (
            (field.since and f"{side}.format.version >= {field.since}")
            or (field.until and f"{side}.format.version <= {field.until}")
            or (field.code and f"code == {field.code}")
        )
        if condition:
            yield f"if {condition}:"
        yield from _indent(statements(field)) if condition else statements(field)


def _magic(type_: Type, side: str) -> list[str]:
    return [f"    magic({side})"] if type_.name == "WireFormatInfo" else []


def _shape(field: Field) -> str:
    return "array" if field.array else "cached" if field.cached else "nested"


def _switch(call: Callable[[Type], str], otherwise: str) -> Iterator[str]:
    for number, type_ in enumerate(CONCRETE):
        yield f"    {'elif' if number else 'if'} code in {tuple(type_.codes)}:"
        yield f"        return {call(type_)}"
    yield f"    return {otherwise}"


def _read(field: Field) -> Iterator[str]:
    raw = _RAW.get(field.kind, "").format(c="&r.cursor")
    if field.kind == "exception":
        value = "read_exception(r)"
    elif field.kind in ("string", "bytes", "map"):
        value = f"{field.kind}_at(r.cursor.data, {raw})"
    else:
        value = raw or f"read_{_shape(field)}(r, {code_range(field)})"
    yield f"o.{field.name} = {value}"


def _call(call: str) -> list[str]:
    """A scan works on a local cursor, which stays in registers. A helper needs the reader's."""
    return ["r.cursor = c", call, "c = r.cursor"]


def _scan(field: Field) -> Iterator[str]:
    if field.kind in _RAW:
        yield (f"index.{field.name} = " if field.indexed else "") + _RAW[field.kind].format(c="&c")
        return
    if field.kind == "exception":
        yield from _call("read_exception(r)")
        return
    if field.indexed:
        yield f"index.{field.name} = mark(&c)"
    if field.cached:
        yield "if not cached:"
        yield from _indent(_scan_nested(field))
        yield "elif ow_flag(&c, tight):"
        yield from _indent(_call(f"scan_fresh(r, {code_range(field)})"))
        yield "else:"
        yield "    number = ow_u16(&c)"
        yield "    if not c.overrun:"
        yield f"        scan_known(r, number, c.at, {code_range(field)})"
    else:
        yield from _scan_nested(field)


def _scan_nested(field: Field) -> Iterator[str]:
    yield "if ow_flag(&c, tight):"
    if field.array or field.kind not in _INLINED:
        helper = "scan_items" if field.array else "scan_present"
        yield from _indent(_call(f"{helper}(r, {code_range(field)})"))
        return
    yield "    number = ow_u8(&c)"
    yield f"    expect(r, number, {code_range(field)}, c.overrun)"
    if field.kind == "Destination":
        yield "    ow_string(&c, tight)"
    else:
        yield from _indent(_each(TYPES[field.kind], "r", _scan))


def _scanner(type_: Type, head: str, tight: object, cached: object) -> Iterator[str]:
    yield f"cdef int {head} except -1:"
    yield from _magic(type_, "r")
    yield f"    cdef bint tight = {tight}, cached = {cached}"
    yield "    cdef ow_cursor c = r.cursor"
    yield "    cdef int number"
    yield from _indent(_each(type_, "r", _scan))
    yield "    r.cursor = c"
    yield "    return 0"


def _write(field: Field) -> Iterator[str]:
    if field.kind == "string":
        yield f'write_string(w, o.{field.name}, "{field.name}")'
    elif field.kind in SCALARS:
        yield f"write_{field.kind}(w, o.{field.name})"
    else:
        yield f"write_{_shape(field)}(w, o.{field.name}, {code_range(field)})"


def message_index() -> Iterator[str]:
    yield "cdef struct MessageIndex:"
    for field in _MESSAGE.fields:
        if field.indexed:
            noted = "ow_span" if field.kind in ("string", "bytes") else cython_type(field)
            yield f"    {noted if field.kind in SCALARS else 'Mark'} {field.name}"


def readers() -> Iterator[str]:
    for type_ in CONCRETE:
        yield f"cdef object read_{type_.name}(Reader* r, int code):"
        yield "    cdef bint tight = r.format.tight"
        yield f"    cdef s.{type_.name} o = s.{type_.name}.__new__(s.{type_.name})"
        if len(type_.codes) > 1:
            yield "    o.kind = code"
        yield from _magic(type_, "r")
        yield from _indent(_each(type_, "r", _read))
        yield "    return o"
        if type_ is not _MESSAGE:
            head = f"scan_{type_.name}(Reader* r, int code)"
            yield from _scanner(type_, head, "r.format.tight", "r.format.cache_size")
    # Every received message passes through one of these, so each wire setting gets its own.
    for tight, cached in product((False, True), repeat=2):
        name = f"index_{'tight' if tight else 'loose'}{'_cached' if cached else ''}"
        head = f"{name}(Reader* r, int code, MessageIndex* index)"
        yield from _scanner(_MESSAGE, head, tight, cached)
    yield "cdef object read_fields(Reader* r, int code):"
    yield from _switch(lambda type_: f"read_{type_.name}(r, code)", "read_destination(r, code)")
    yield "cdef int scan_fields(Reader* r, int code) except -1:"
    yield from _switch(lambda type_: f"scan_{type_.name}(r, code)", "scan_destination(r, code)")


def writers() -> Iterator[str]:
    for type_ in CONCRETE:
        yield f"cdef int write_{type_.name}(Writer w, s.{type_.name} o, int code) except -1:"
        yield from _magic(type_, "w")
        yield from _indent(_each(type_, "w", _write))
        yield "    return 0"
    yield "cdef int write_fields(Writer w, object value, int code) except -1:"
    yield from _switch(
        lambda type_: f"write_{type_.name}(w, <s.{type_.name}>value, code)",
        """write_string(w, value.name, "a destination's name")""",
    )
