"""One extension class for each type in the table."""

from collections.abc import Iterator

from .table import TYPES, Field, Type, cython_type

ZEROS = {"bool": "False", "byte": "0", "int": "0", "long": "0"}


def attributes(type_: Type, *, inherited: bool = False) -> list[Field]:
    """The fields, and `kind` for a class that stands for several type codes."""
    fields = type_.fields if inherited else type_.own_fields
    return [*fields, Field("kind", "int")] if len(type_.codes) > 1 else list(fields)


def arguments(type_: Type) -> list[Field]:
    by_name = {field.name: field for field in type_.fields}
    return [by_name[name] for name in type_.arguments]


def declarations() -> Iterator[str]:
    for type_ in TYPES.values():
        yield f"cdef class {type_.name}({type_.base}):"
        access = "readonly" if type_.arguments else "public"
        for field in attributes(type_):
            yield f"    cdef {access} {cython_type(field)} {field.name}"
        yield "    cdef int type_code(self) noexcept"


def _docstring(type_: Type) -> str:
    """In the form from which Python reads an extension class's signature."""
    fields = arguments(type_) or attributes(type_, inherited=True)
    defaults = [f"{field.name}={ZEROS.get(field.kind)}" for field in fields]
    signature = ", ".join(defaults if type_.arguments else ["*", *defaults])
    if len(type_.codes) > 1:
        signature = signature.replace("kind=0", f"kind={type_.codes[0]}")
    return f"{type_.name}({signature})\n--\n\n{type_.doc}"


def definitions() -> Iterator[str]:
    for type_ in TYPES.values():
        names = type_.arguments or tuple(f.name for f in attributes(type_, inherited=True))
        yield "@cython.no_gc"
        yield f"cdef class {type_.name}({type_.base}):"
        yield f"    {_docstring(type_)!r}"
        yield f"    fields = {names!r}"
        yield "    cdef int type_code(self) noexcept:"
        if len(type_.codes) > 1:
            first, last = type_.codes[0], type_.codes[-1]
            yield f"        return self.kind if {first} <= self.kind <= {last} else 0"
            yield "    def __cinit__(self):"
            yield f"        self.kind = {first}"
        else:
            yield f"        return {type_.codes[0] if type_.codes else 0}"
        if type_.arguments:
            parameters = ", ".join(
                f"{cython_type(field)} {field.name}={ZEROS.get(field.kind)}"
                for field in arguments(type_)
            )
            yield "    __match_args__ = fields"
            yield f"    def __init__(self, {parameters}):"
            yield from (f"        self.{name} = {name}" for name in type_.arguments)
