"""The type stub of the generated classes. `python -m codegen.stub` rewrites it."""

from collections.abc import Iterator
from pathlib import Path

from .classes import arguments, attributes
from .table import TYPES, Field, python_type

PATH = Path(__file__).parent.parent / "src/amqfast/_wire/structures.pyi"

_HEAD = """\
# Written by `python -m codegen.stub` from codegen/table.py.
# ruff: noqa: E501
# fmt: off
from collections.abc import Sequence
from typing import Any, ClassVar, Final, Never, Self

from typing_extensions import disjoint_base

from amqfast.destinations import Destination

@disjoint_base
class Structure:
    fields: ClassVar[tuple[str, ...]]
    def __init__(self, *args: Never, **fields: Any) -> None: ...

class Id(Structure):
    def __hash__(self) -> int: ...

class TransactionId(Id): ...

@disjoint_base
class JavaException(Structure):
    java_class: str | None
    message: str | None
    stack: tuple[tuple[str | None, str | None, str | None, int], ...]
    cause: JavaException | None
    def __init__(
        self,
        java_class: str | None = ...,
        message: str | None = ...,
        stack: tuple[tuple[str | None, str | None, str | None, int], ...] = ...,
        cause: JavaException | None = ...,
    ) -> None: ..."""


def _parameters(fields: list[Field]) -> Iterator[str]:
    return (f"        {field.name}: {python_type(field)} = ...," for field in fields)


def _lines() -> Iterator[str]:
    yield _HEAD
    for type_ in TYPES.values():
        yield ""
        if type_.own_fields:
            yield "@disjoint_base"
        yield f"class {type_.name}({type_.base}):"
        if type_.arguments:
            yield f"    __match_args__: Final = {type_.arguments!r}".replace("'", '"')
            for field in type_.fields:
                yield "    @property"
                yield f"    def {field.name}(self) -> {python_type(field)}: ..."
            parameters = list(_parameters(arguments(type_)))
            yield from ("    def __init__(", "        self,", *parameters, "    ) -> None: ...")
        else:
            yield from (f"    {field.name}: {python_type(field)}" for field in attributes(type_))
            parameters = ["        *,", *_parameters(attributes(type_, inherited=True))]
        yield from ("    def __new__(", "        cls,", *parameters, "    ) -> Self: ...")


def text() -> str:
    return "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    PATH.write_text(text(), newline="\n")
