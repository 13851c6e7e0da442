"""Generates the codec from its table, then builds every Cython module under src/.

AMQFAST_SANITIZE=address,undefined builds with those sanitizers. AMQFAST_BUILD_DIR moves the
intermediate files, so that such a build leaves the ordinary one alone.
"""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

sys.path.insert(0, str(Path(__file__).parent))

from codegen import classes, marshalling

BUILD = Path(os.environ.get("AMQFAST_BUILD_DIR", "build"))
GENERATED = BUILD / "generated"
SANITIZERS = os.environ.get("AMQFAST_SANITIZE")
JOBS = os.cpu_count() or 1

INCLUDES = {
    "class_declarations.pxi": classes.declarations,
    "class_definitions.pxi": classes.definitions,
    "message_index.pxi": marshalling.message_index,
    "readers.pxi": marshalling.readers,
    "writers.pxi": marshalling.writers,
}
DIRECTIVES = {
    "language_level": 3,
    "freethreading_compatible": True,
    "auto_pickle": False,
    "autotestdict": False,
    "binding": False,
}


def generate() -> None:
    GENERATED.mkdir(parents=True, exist_ok=True)
    for name, lines in INCLUDES.items():
        path, text = GENERATED / name, "\n".join(lines()) + "\n"
        # An untouched file keeps its time, and so causes no rebuild.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


def extension(source: Path) -> Extension:
    compiling, linking = [], []
    if SANITIZERS:
        linking = [f"-fsanitize={SANITIZERS}"]
        compiling = [*linking, "-O1", "-g1", "-fno-sanitize-recover=all", "-fno-wrapv"]
        compiling.append("-fno-sanitize=pointer-overflow")  # Cython adds zero to null pointers
    elif sys.platform != "win32":
        compiling = ["-O3", "-g0", "-fno-builtin-memset"] + ["-fno-plt"] * (sys.platform == "linux")
    return Extension(
        ".".join(source.relative_to("src").with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["csrc"],
        depends=sorted(header.as_posix() for header in Path("csrc").glob("*.h")),
        # A free list would hide a use after free from the sanitizer.
        define_macros=[("CYTHON_USE_FREELISTS", "0")] if SANITIZERS else [],
        extra_compile_args=compiling,
        extra_link_args=linking,
    )


if __name__ == "__main__":
    generate()
    setup(
        ext_modules=cythonize(
            [extension(source) for source in sorted(Path("src/amqfast").rglob("*.pyx"))],
            build_dir=str(BUILD / "cython"),
            include_path=["src", str(GENERATED)],
            compiler_directives=DIRECTIVES,
            # Elsewhere workers are spawned, which a build backend doesn't survive.
            nthreads=JOBS if sys.platform == "linux" else 0,
        ),
        options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": JOBS}},
    )
