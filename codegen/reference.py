"""`python -m codegen.reference` writes docs/reference.md from signatures and docstrings.

Signatures come from the source and the stubs, and native docstrings from the built modules.
"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

import griffe

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "reference.md"
MODULES = ["", ".aio", ".java", ".advisory", ".management", ".commands", ".testing"]
INTERNAL = {"unpack", "wire_id"}  # of `Message`, for the engine
HEADER = """# Reference

Built from the docstrings by `make reference`. Whatever isn't listed here is private. Durations are
seconds, and points in time are aware `datetime`s.
"""

Item = griffe.Object | griffe.Alias


def docstring(item: Item, path: str) -> str:
    if item.docstring is not None:
        return item.docstring.value
    try:
        value = resolve_name(path)
    except AttributeError:  # an attribute that only instances have
        return ""
    described = inspect.isdatadescriptor(value) or callable(value)
    text = inspect.cleandoc(value.__doc__ or "") if described else ""
    return "" if text.startswith("Alias for field") else text


def signature(item: Item) -> str:
    if item.is_attribute:
        return f"{item.name}: {item.annotation}" if item.annotation else item.name
    if item.is_class:
        bases = ", ".join(str(base) for base in item.bases if str(base)[0].isupper())
        return f"class {item.name}({bases})" if bases else f"class {item.name}"
    function = item.overloads[-1] if item.overloads else item
    text = (
        function.signature(name=item.name, return_type=True)
        .replace("(self, ", "(")
        .replace("(self)", "()")
    )
    text = text.removesuffix(" -> None")
    return f"async {text}" if "async" in function.labels else text


def members(item: Item, public: set[str]) -> Iterator[Item]:
    """A class's own members, and those that it gets from bases without an entry."""
    for name, member in item.all_members.items():
        inherited = name not in item.members
        if (
            name.startswith("_")
            or name in INTERNAL
            or (inherited and member.final_target.parent.path in public)
        ):
            continue
        yield member


def module_section(module: griffe.Module) -> Iterator[str]:
    yield f"## {module.path}\n\n{module.docstring.value}\n"
    items = [module[name] for name in resolve_name(module.path).__all__]
    items = [item for item in items if not item.is_module]
    public = {item.canonical_path for item in items}
    for item in sorted(items, key=lambda item: (item.is_class, is_error(item))):
        path = f"{module.path}.{item.name}"
        yield f"### {path}\n\n`{signature(item)}`\n"
        if text := docstring(item, path):
            yield f"{text}\n"
        if item.is_class and (listed := list(members(item, public))):
            for member in listed:
                text = " ".join(docstring(member, f"{path}.{member.name}").split())
                yield f"- `{signature(member)}`{text and ': '}{text}"
            yield ""


def is_error(item: Item) -> bool:
    return item.canonical_path.startswith("amqfast.errors.")


def page() -> str:
    package = griffe.load("amqfast", search_paths=[ROOT / "src"], allow_inspection=False)
    modules = [package[name[1:]] if name else package for name in MODULES]
    contents = " · ".join(f"[{each.path}](#{each.path.replace('.', '')})" for each in modules)
    sections = (line for module in modules for line in module_section(module))
    return "\n".join([HEADER, f"{contents}\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
