"""Starts drivers and talks to them, as `bench.drivers.job` describes."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Timer
from typing import Self

import psutil

from amqfast.testing import _classic, _downloads, _jvm
from bench.drivers.job import format_fields, parse_fields
from bench.workloads import Client

ROOT = Path(__file__).parent.parent
JAVA_CLIENT_VERSION = _classic.DEFAULT_VERSION
PATIENCE = 25


class Failed(Exception):
    """A driver ended, hung, or did other work than it was given."""


class Process:
    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, encoding="utf-8")
        self.pid = self._child.pid
        self.expect("idle")

    def tell(self, **fields: object) -> None:
        with suppress(BrokenPipeError):  # the next read reports it
            print(format_fields(fields), file=self._child.stdin, flush=True)

    def read(self) -> str:
        deadline = time.monotonic() + PATIENCE
        watchdog = Timer(PATIENCE, self._child.kill)
        watchdog.start()
        try:
            line = self._child.stdout.readline()
        finally:
            in_time = time.monotonic() < deadline
            watchdog.cancel()
        if not line:
            raise Failed(f"ended with status {self._child.wait()}" if in_time else "hung")
        return line.strip()

    def expect(self, word: str) -> None:
        if (line := self.read()) != word:
            raise Failed(f"said {line!r} in place of {word!r}")

    def read_numbers(self) -> dict[str, float]:
        fields = parse_fields(self.read())
        return {name: int(text) if text.isdigit() else float(text) for name, text in fields.items()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._child.kill()
        self._child.communicate()


def peak_memory(pid: int) -> int:
    """The most bytes that the process has had resident; outside Linux, what it has now."""
    if sys.platform != "linux":
        return psutil.Process(pid).memory_info().rss
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


@cache
def class_path() -> str:
    """Apache's client and bench/java, compiled if it has changed."""
    coordinates = [
        f"org.apache.activemq:activemq-client:{JAVA_CLIENT_VERSION}",
        "org.slf4j:slf4j-nop:2.0.17",
    ]
    classes = ROOT / "build" / "bench-classes"
    jars = _downloads.jars(f"activemq-client-{JAVA_CLIENT_VERSION}", coordinates)
    path = os.pathsep.join(map(str, [classes, *jars]))
    sources = list((ROOT / "bench" / "java").glob("*.java"))
    built = classes / "Stage.class"
    if not built.exists() or any(each.stat().st_mtime > built.stat().st_mtime for each in sources):
        javac = _jvm.find_java().with_stem("javac")
        if not javac.exists():
            raise SystemExit(f"The benchmark needs a JDK, and there is no {javac}. Set JAVA_HOME.")
        subprocess.run([javac, "-proc:none", "-cp", path, "-d", classes, *sources], check=True)
    return path


def java_command(main_class: str, options: Sequence[str] = ()) -> list[str]:
    return [str(_jvm.find_java()), *options, "-cp", class_path(), main_class]


def driver_command(client: Client) -> list[str]:
    if client.driver == "java":
        return java_command("Client", client.jvm_options)
    command = [sys.executable, "-m", f"bench.drivers.{client.driver}"]
    if client.jvm_options is not None:
        command += [*client.jvm_options, f"-Djava.class.path={class_path()}"]
    return command
