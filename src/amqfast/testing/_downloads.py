"""The cache of brokers and drivers."""

import hashlib
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from amqfast.testing._errors import BrokerUnavailable


def jars(label: str, coordinates: Sequence[str], *, transitive: bool = True) -> list[Path]:
    """The jars of `group:artifact:version` coordinates and of what they need at run time."""
    return sorted(_cached(label, tuple(coordinates), transitive).glob("*.jar"))


def distribution(label: str, coordinate: str) -> Path:
    """The top directory of a zip archive, unpacked."""
    return next(_cached(label, (coordinate,), transitive=False).iterdir())


def _cached(label: str, coordinates: tuple[str, ...], transitive: bool) -> Path:
    """A directory that appears whole or not at all. One process fills it while the others wait."""
    from platformdirs import user_cache_path

    root = Path(os.environ.get("AMQFAST_CACHE") or user_cache_path("amqfast"))
    digest = hashlib.sha256(repr(coordinates).encode()).hexdigest()[:8]
    target = root.expanduser().absolute() / f"{label}-{digest}"
    if target.is_dir():
        return target

    from filelock import FileLock

    print(f"Downloading {label} (once) into {target.parent}", file=sys.stderr, flush=True)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_dir():
                _fill(target, coordinates, transitive)
    except (OSError, RuntimeError) as error:
        raise BrokerUnavailable(
            f"Can't download {label}: {error}\n"
            "Without a network, use an installed broker: set ACTIVEMQ_HOME (with Debian's "
            "activemq package, to /usr/share/activemq) or ARTEMIS_HOME, or pass home=."
        ) from error
    return target


def _fill(target: Path, coordinates: Sequence[str], transitive: bool) -> None:
    from amqfast.testing._maven import download

    partial = Path(f"{target}.partial")
    shutil.rmtree(partial, ignore_errors=True)  # what a killed process left
    result = partial / "result"
    result.mkdir(parents=True)
    try:
        download(coordinates, transitive, result, scratch=partial / "repository")
        for archive in list(result.glob("*.zip")):
            shutil.unpack_archive(archive, result)
            archive.unlink()
        result.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
