"""Fetches Maven artifacts into the cache."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from amqfast.testing._errors import BrokerUnavailable

if TYPE_CHECKING:
    from jgo.maven import MavenContext


def cached(label: str, key: object, fill: Callable[[Path, Path], None]) -> Path:
    """The cache's directory for `key`, made by `fill(directory, scratch)` if it is missing.

    It appears whole or not at all, and one process makes it while the others wait.
    """
    from platformdirs import user_cache_path

    root = Path(os.environ.get("AMQFAST_CACHE") or user_cache_path("amqfast"))
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:8]
    target = root.expanduser().absolute() / f"{label}-{digest}"
    if target.is_dir():
        return target

    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.is_dir():
            partial = Path(f"{target}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            (partial / "result").mkdir(parents=True)
            try:
                fill(partial / "result", partial / "scratch")
                (partial / "result").rename(target)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return target


def jars(label: str, coordinates: Sequence[str], *, transitive: bool = True) -> list[Path]:
    """The jars of `group:artifact:version` coordinates and of what they need at run time."""

    def fill(directory: Path, maven: "MavenContext") -> None:
        wanted = [maven.create_dependency(coordinate) for coordinate in coordinates]
        if transitive:
            wanted, needed = maven.resolver.resolve(wanted)
            wanted += [each for each in needed if each.scope in ("compile", "runtime")]
        artifacts = {each.artifact.key: each.artifact for each in wanted if each.type == "jar"}
        with ThreadPoolExecutor(4) as pool:
            files = pool.map(lambda artifact: artifact.resolve(), artifacts.values())
            for count, file in enumerate(files, 1):
                _report(f"  {count}/{len(artifacts)} {file.name}")
                file.rename(directory / file.name)

    return sorted(_download(label, tuple(coordinates), fill).glob("*.jar"))


def _download(label: str, key: object, fill: Callable[[Path, "MavenContext"], None]) -> Path:
    def download(directory: Path, scratch: Path) -> None:
        from jgo.maven import MavenContext

        _report(f"Downloading {label} (once) into {directory.parent.parent}")
        mirror = os.environ.get("AMQFAST_MAVEN_REPOSITORY")
        repositories = {"mirror": mirror.rstrip("/")} if mirror else None
        try:
            fill(directory, MavenContext(repo_cache=scratch, remote_repos=repositories, timeout=30))
        except (OSError, RuntimeError) as error:
            raise BrokerUnavailable(
                f"Can't download {label}: {error}\n"
                "Without a network, use an installed broker: set ACTIVEMQ_HOME (with Debian's "
                "activemq package, to /usr/share/activemq) or ARTEMIS_HOME, or pass home=."
            ) from error

    return cached(label, key, download)


def _report(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
