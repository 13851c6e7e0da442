"""Waiting on one socket, in a way that another thread can end."""

import errno
import math
import os
import select
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from amqfast._core import sockets
from amqfast.url import Endpoint


class Bell:
    """Wakes the thread that waits on it."""

    def __init__(self) -> None:
        self._heard, self._rung = socket.socketpair()
        self._heard.setblocking(False)
        self._rung.setblocking(False)

    def ring(self) -> None:
        with suppress(OSError):  # it is ringing already, or closed
            self._rung.send(b"!")

    def wait(self, descriptor: int, *, read: bool, write: bool, timeout: float) -> None:
        """Until the bell rings, the socket is ready, or the time is up."""
        bell, timeout = self._heard.fileno(), max(timeout, 0)
        if bell < 0:
            return
        if sys.platform == "win32":
            reading, writing = [descriptor] * read, [descriptor] * write
            try:
                rung = bell in select.select([bell, *reading], writing, writing, timeout)[0]
            except OSError:  # another thread has closed the socket
                return
        else:
            poll = select.poll()
            poll.register(bell, select.POLLIN)
            if read or write:
                poll.register(descriptor, select.POLLIN * read | select.POLLOUT * write)
            rung = bell in dict(poll.poll(math.ceil(timeout * 1000)))
        if rung:
            with suppress(OSError):
                self._heard.recv(4096)

    def close(self) -> None:
        self._heard.close()
        self._rung.close()


def dial(
    endpoint: Endpoint, deadline: float, bell: Bell, wanted: Callable[[], bool]
) -> socket.socket:
    """Like `socket.create_connection`, but it gives up once the link is no longer `wanted`."""
    # Encoding the name here spares the import of the IDNA codec for the usual, ASCII one.
    host = endpoint.host.encode("ascii" if endpoint.host.isascii() else "idna")
    addresses = socket.getaddrinfo(host, endpoint.port, type=socket.SOCK_STREAM)
    failure: OSError = TimeoutError()
    for index, (family, kind, protocol, _, address) in enumerate(addresses):
        now = time.monotonic()
        until = now + (deadline - now) / (len(addresses) - index)
        attempt = None
        try:
            attempt = socket.socket(family, kind, protocol)
            attempt.setblocking(False)
            sockets.configure(attempt, endpoint)
            with suppress(BlockingIOError):
                attempt.connect(address)
            while not _is_connected(attempt):
                if not wanted() or time.monotonic() >= until:
                    raise TimeoutError
                bell.wait(
                    attempt.fileno(),
                    read=False,
                    write=True,
                    timeout=min(until - time.monotonic(), 1),
                )
            return attempt
        except OSError as error:
            if attempt is not None:
                attempt.close()
            # That this machine has no IPv6 says nothing about the broker.
            if index == 0 or error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                failure = error
    raise failure


def _is_connected(attempt: socket.socket) -> bool:
    if code := attempt.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
        raise OSError(code, os.strerror(code))
    try:
        attempt.getpeername()
    except OSError:
        return False
    return True
