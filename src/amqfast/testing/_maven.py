"""Resolves and downloads Maven artifacts. Imported only when the cache lacks something."""

import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jgo.maven import Artifact, MavenContext, PythonResolver


class _Resolver(PythonResolver):
    def download(self, artifact: Artifact) -> Path | None:
        file = super().download(artifact)
        if file and artifact.packaging == "pom":
            # jgo takes a property that is reached twice for a loop, and Artemis reaches its build
            # directory many times. No dependency depends on it.
            file.write_bytes(re.sub(rb"\$\{\w+\.basedir\}", b".", file.read_bytes()))
        return file


def download(coordinates: Sequence[str], transitive: bool, directory: Path, scratch: Path) -> None:
    """Put the artifacts' files in `directory`."""
    mirror = os.environ.get("AMQFAST_MAVEN_REPOSITORY")
    repositories = {"mirror": mirror.rstrip("/")} if mirror else None
    maven = MavenContext(_Resolver(), repo_cache=scratch, remote_repos=repositories, timeout=30)
    wanted = [maven.create_dependency(coordinate) for coordinate in coordinates]
    if transitive:
        wanted, needed = maven.resolver.resolve(wanted)
        wanted += [each for each in needed if each.scope in ("compile", "runtime")]
    artifacts = {each.artifact.key: each.artifact for each in wanted}
    with ThreadPoolExecutor(4) as pool:
        for count, file in enumerate(pool.map(Artifact.resolve, artifacts.values()), 1):
            print(f"  {count}/{len(artifacts)} {file.name}", file=sys.stderr, flush=True)
            file.rename(directory / file.name)
