"""Moves bytes between the engine and a non-blocking socket. Callers hold the guard."""

import socket

from amqfast._core.engine import Engine
from amqfast._core.link import Link
from amqfast._core.sockets import FULL_READ
from amqfast.errors import ConnectionLost


class Transport:
    """A failure is only noted in `broken`: the housekeeper tells the engine."""

    def __init__(self, engine: Engine, link: Link, connected: socket.socket) -> None:
        self._engine = engine
        self._socket = connected
        self.link = link
        self.descriptor = connected.fileno()
        self.unsent: bytes | memoryview | None = None
        self.broken: Exception | None = None
        self.flowing = self.reading = False

    def read(self) -> bool:
        """Pass on what has arrived. False if nothing had."""
        if self.broken is not None or self.link is not self._engine.link:
            return False
        self.reading = True
        try:
            count = self._receive()
        except BaseException:
            # Ctrl-C, say. Bytes may have been read and not acted on, so this link is spent.
            self.broken = _INTERRUPTED
            raise
        finally:
            self.reading = False
        self.flowing = count >= FULL_READ
        return count > 0

    def _receive(self) -> int:
        try:
            count = self._socket.recv_into(self.link.buffer())
        except BlockingIOError:
            return 0
        except OSError as error:
            if error.errno is None:  # a signal handler's own `TimeoutError`
                raise
            self.broken = error
            return 0
        if count:
            self._engine.received(count)
        else:
            self.broken = EOFError()
        return count

    def write(self) -> None:
        """Write what the socket takes."""
        if self.broken is not None or self.link is not self._engine.link:
            return
        # A signal handler may raise or call in anywhere below, and leave a frame half written.
        self.broken = _INTERRUPTED
        try:
            while chunk := self.unsent or self._engine.output():
                self.unsent = chunk
                sent = self._socket.send(chunk)
                if sent < len(chunk):
                    self.unsent = memoryview(chunk)[sent:]
                    break
                self.unsent = None
        except BlockingIOError:
            pass
        except OSError as error:
            if error.errno is None:
                raise
            self.broken = error
            return
        self.broken = None

    def close(self) -> None:
        self._socket.close()


_INTERRUPTED = ConnectionLost("a signal interrupted a read or a write")
