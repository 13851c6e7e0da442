"""Straight-line code that reads, scans and writes each type in the table.

The helpers that it calls are in `reading.pyx` and `writing.pyx`, which include it.
"""

from collections.abc import Callable, Iterator

from .table import CONCRETE, SCALARS, TYPES, Field, Type, code_range, cython_type

# What the cursor reads without making an object.
_RAW = {
    "bool": "ow_flag({c}, {tight})",
    "byte": "<int8_t>ow_u8({c})",
    "int": "<int32_t>ow_u32({c})",
    "long": "ow_long({c}, {tight})",
    "string": "ow_string({c}, {tight})",
    "bytes": "ow_bytes({c}, {tight})",
    "map": "ow_bytes({c}, {tight})",
}
_MESSAGE = TYPES["MessageFrame"]


def _each(type_: Type, side: str, statement: Callable[[Field], str]) -> Iterator[str]:
    if type_.name == "WireFormatInfo":
        yield f"    magic({side})"
    for field in type_.fields:
        condition = (
            (field.since and f"{side}.format.version >= {field.since}")
            or (field.until and f"{side}.format.version <= {field.until}")
            or (field.code and f"code == {field.code}")
        )
        if condition:
            yield f"    if {condition}:"
        for line in statement(field).splitlines():
            yield "    " * (2 if condition else 1) + line


def _shape(field: Field) -> str:
    return "array" if field.array else "cached" if field.cached else "nested"


def _switch(call: Callable[[Type], str], otherwise: str) -> Iterator[str]:
    for number, type_ in enumerate(CONCRETE):
        yield f"    {'elif' if number else 'if'} code in {tuple(type_.codes)}:"
        yield f"        return {call(type_)}"
    yield f"    return {otherwise}"


def _read(field: Field) -> str:
    raw = _RAW.get(field.kind, "").format(c="&r.cursor", tight="tight")
    if field.kind == "exception":
        value = "read_exception(r)"
    elif field.kind in ("string", "bytes", "map"):
        value = f"{field.kind}_at(r.cursor.data, {raw})"
    else:
        value = raw or f"read_{_shape(field)}(r, {code_range(field)})"
    return f"o.{field.name} = {value}"


def _scan(field: Field) -> str:
    if field.kind in _RAW:
        return _RAW[field.kind].format(c="&r.cursor", tight="tight")
    if field.kind == "exception":
        return "scan_exception(r)"
    return f"scan_{_shape(field)}(r, {code_range(field)}, tight)"


def _index(field: Field) -> str:
    if not field.indexed:
        return _scan(field)
    if field.kind in _RAW:
        return f"index.{field.name} = {_scan(field)}"
    return f"index.{field.name} = mark(r)\n{_scan(field)}"


def _write(field: Field) -> str:
    if field.kind == "string":
        return f'write_string(w, o.{field.name}, "{field.name}")'
    if field.kind in SCALARS:
        return f"write_{field.kind}(w, o.{field.name})"
    return f"write_{_shape(field)}(w, o.{field.name}, {code_range(field)})"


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
        yield from _each(type_, "r", _read)
        yield "    return o"
        if type_ is not _MESSAGE:
            yield f"cdef int scan_{type_.name}(Reader* r, int code) except -1:"
            yield "    cdef bint tight = r.format.tight"
            yield from _each(type_, "r", _scan)
            yield "    return 0"
    # Every received message passes through one of these two.
    for name, tight in (("tight", True), ("loose", False)):
        yield f"cdef int index_{name}(Reader* r, int code, MessageIndex* index) except -1:"
        yield f"    cdef bint tight = {tight}"
        yield from _each(_MESSAGE, "r", _index)
        yield "    return 0"
    yield "cdef object read_fields(Reader* r, int code):"
    yield from _switch(lambda type_: f"read_{type_.name}(r, code)", "read_destination(r, code)")
    yield "cdef int scan_fields(Reader* r, int code) except -1:"
    yield from _switch(lambda type_: f"scan_{type_.name}(r, code)", "scan_destination(r, code)")


def writers() -> Iterator[str]:
    for type_ in CONCRETE:
        yield f"cdef int write_{type_.name}(Writer w, s.{type_.name} o, int code) except -1:"
        yield from _each(type_, "w", _write)
        yield "    return 0"
    yield "cdef int write_fields(Writer w, object value, int code) except -1:"
    yield from _switch(
        lambda type_: f"write_{type_.name}(w, <s.{type_.name}>value, code)",
        """write_string(w, value.name, "a destination's name")""",
    )
