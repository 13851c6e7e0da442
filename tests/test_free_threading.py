"""An extension that isn't marked as safe would turn the GIL back on for the whole program."""

import os
import subprocess
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import amqfast

PROGRAM = """
import importlib, sys
for name in sys.argv[1:]:
    importlib.import_module(name)
print(sys.version_info < (3, 13) or sys._is_gil_enabled())
"""


def test_every_extension_loads_and_leaves_the_gil_as_it_was():
    package, suffix = Path(amqfast.__file__).parent, EXTENSION_SUFFIXES[0]
    paths = [path.relative_to(package.parent) for path in package.rglob(f"*{suffix}")]
    names = [".".join(path.parts).removesuffix(suffix) for path in paths]
    assert "amqfast._wire.message" in names
    unforced = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    said = subprocess.check_output([sys.executable, "-c", PROGRAM, *names], env=unforced, text=True)
    assert said.strip() == str(not sysconfig.get_config_var("Py_GIL_DISABLED"))
