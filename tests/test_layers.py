"""The layers of docs/architecture.md."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src" / "amqfast"
FILES = sorted(path for path in SOURCE.rglob("*") if path.suffix in (".py", ".pyx", ".pxd"))

VALUES = {"errors", "destinations", "java", "url", "redelivery", "options", "text"}
WIRE = VALUES | {"_wire"}
CORE = WIRE | {"commands", "_core"}
CONTROL = CORE | {"_control"}
SERVICES = CONTROL | {"advisory", "management"}
PUBLIC = VALUES | {"amqfast", "commands", "advisory", "management", "aio", "testing"}
MAY_IMPORT = {
    **dict.fromkeys(VALUES, VALUES),
    "_wire": WIRE,
    "commands": WIRE,
    "_core": CORE,
    "_control": CONTROL,
    "advisory": CONTROL | {"advisory"},
    "management": SERVICES,
    "blocking": SERVICES | {"blocking"},
    "aio": SERVICES | {"aio"},
    "testing": VALUES | {"testing"},
    "examples": PUBLIC | {"examples"},
    "cli": PUBLIC | {"examples", "cli"},
    "__main__": {"cli"},
    "__init__": SERVICES | {"blocking", "aio", "testing"},
}


def layer_of(path):
    return path.relative_to(SOURCE).parts[0].partition(".")[0]


def imports(path):
    """The modules of the package that a file imports, as lists of name parts."""
    text = path.read_text(encoding="utf-8")
    pattern = r"^\s*(?:from (amqfast[\w.]*) c?import (\([^)]*\)|.*)|c?import (amqfast[\w.]*))"
    for source, names, whole in re.findall(pattern, text, re.MULTILINE):
        for name in re.findall(r"(?<!as )\b(?!as\b)\w+", names.partition("#")[0]) or [""]:
            parts = (source or whole).split(".")[1:]
            is_module = name and any(SOURCE.joinpath(*parts).glob(f"{name}.py*"))
            is_package = name and SOURCE.joinpath(*parts, name).is_dir()
            if name != "__version__":
                yield [*parts, name] if is_module or is_package else parts


@pytest.mark.parametrize("layer", sorted({layer_of(path) for path in FILES}))
def test_a_layer_imports_only_from_those_above_it(layer):
    trespasses = {
        f"{path.name}: {'.'.join(module)}"
        for path in FILES
        if layer_of(path) == layer
        for module in imports(path)
        if (module[0] if module else "amqfast") not in MAY_IMPORT[layer]
    }
    assert not trespasses


def test_commands_and_examples_use_only_the_public_interface():
    private = {
        f"{path.name}: {'.'.join(module)}"
        for path in FILES
        if layer_of(path) in ("cli", "examples")
        for module in imports(path)
        if module[:1] != [layer_of(path)] and any(part.startswith("_") for part in module)
    }
    assert not private


def test_the_engine_does_no_io():
    blocking = r"^\s*(?:import|from) (?:asyncio|select|selectors|threading)\b"
    engine = [path for path in FILES if layer_of(path) in SERVICES]
    engine.remove(SOURCE / "_core" / "log.py")  # handlers get a thread, away from the guard
    assert not [path.name for path in engine if re.search(blocking, path.read_text("utf-8"), re.M)]
