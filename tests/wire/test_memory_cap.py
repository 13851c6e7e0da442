"""Input past each limit is refused, in a process that has little memory and little time."""

import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from amqfast.errors import ProtocolError
from tests.wire.samples import Link, framed

MEGABYTE = 2**20
HUGE = b"\x7f\xff\xff\xff"


def bomb(byte, megabytes):
    packer = zlib.compressobj()
    first, repeated = (
        packer.compress(byte * MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2)
    )
    return first + repeated * (megabytes - 1)


def body(kind, content, compressed=False):
    return Link().deliver(kind=kind, content=content, compressed=compressed).body


def frame(payload):
    return Link("loose").decode(framed(payload))


def unfinished_frame():
    decoder = Link().decoder
    decoder.feed(b"\x7f\0\0\0\x15")
    assert decoder.next_command() is None
    return len(decoder.writable())


CASES = {
    "inflation": (lambda: body(28, bomb(b"a", 4000), True), "limit of 268435456 bytes"),
    "claimed inflation": (lambda: body(24, HUGE + bomb(b"a", 1), True), "limit of 268435456"),
    "nulls": (lambda: body(27, zlib.compress(bytes(50 * MEGABYTE)), True), "limit of 5000000"),
    "map count": (lambda: body(25, HUGE), "in the middle"),
    "list count": (lambda: body(27, b"\x0c" + HUGE), "in the middle"),
    "value length": (lambda: body(27, b"\x0a" + HUGE), "in the middle"),
    "text length": (lambda: body(28, HUGE), "shorter than it claims"),
    "value depth": (lambda: body(27, b"\x0c\0\0\0\1" * 10**6), "limit of 128"),
    "field length": (lambda: frame(b"\x70" + bytes(4) + b"\1" + HUGE), "in the middle"),
    "frame depth": (lambda: frame((b"\x20" + bytes(9) + b"\1") * 10**6), "limit of 128"),
    "causes": (lambda: frame(b"\x1f" + bytes(9) + b"\1\0\0\0\0" * 10**6), "limit of 128"),
    "arrays": (lambda: frame((b"\x21" + bytes(9) + b"\1\xff\xff\1") * 120), "in the middle"),
}


def test_limits_hold_under_a_cap():
    result = subprocess.run(
        [sys.executable, "-m", "tests.wire.test_memory_cap"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.stdout.splitlines() == list(CASES), result.stderr


if __name__ == "__main__":
    if sys.platform == "linux":  # the only one that enforces a cap on address space
        import resource

        pages = int(Path("/proc/self/statm").read_text().split()[0])
        cap = pages * resource.getpagesize() + 450 * MEGABYTE
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    assert unfinished_frame() <= 16 * MEGABYTE
    for name, (attempt, words) in CASES.items():
        with pytest.raises(ProtocolError, match=words):
            attempt()
        print(name)
