"""Writing to stdout, and knowing how much of it is safely out."""

import os
import select
import stat
import struct
import sys
import time

# A reader that takes nothing for this long may be waiting for the program to end.
_PATIENCE = 2.0
_ONE_BY_ONE = 100


class Stdout:
    """Unbuffered. `written` counts the bytes that the operating system has accepted."""

    def __init__(self) -> None:
        self._descriptor = sys.stdout.fileno()
        mode = os.fstat(self._descriptor).st_mode
        self._is_file = stat.S_ISREG(mode)
        self._watching_reader = stat.S_ISFIFO(mode) and sys.platform == "linux"
        self._writes = 0
        self.written = 0

    @property
    def one_by_one(self) -> bool:
        """`head` takes all that is in the pipe, however little it wants. So start slowly."""
        return self._watching_reader and self._writes < _ONE_BY_ONE

    def write(self, data: bytes) -> None:
        self._writes += 1
        start = self.written
        while (done := self.written - start) < len(data):
            self.written += os.write(self._descriptor, memoryview(data)[done:])
        if self._watching_reader:
            self._wait_for_reader()

    def safely_out(self) -> int:
        """How many of the written bytes are on disk, or have been taken from the pipe."""
        if self._is_file:
            os.fsync(self._descriptor)
        return self.written - (self._unread() if self._watching_reader else 0)

    def _wait_for_reader(self) -> None:
        reader_gone = select.poll()
        reader_gone.register(self._descriptor, select.POLLERR)
        deadline, before = 0.0, 0
        while unread := self._unread():
            if unread != before:
                deadline, before = time.monotonic() + _PATIENCE, unread
            elif time.monotonic() > deadline:
                self._watching_reader = False
                return
            if reader_gone.poll(1) and self._unread():
                raise BrokenPipeError

    def _unread(self) -> int:
        import fcntl
        import termios

        answer = fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4))
        return int(struct.unpack("i", answer)[0])
