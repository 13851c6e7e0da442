"""Waiting on one socket, in a way that another thread can end."""

import math
import os
import select
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from amqfast._core import sockets
from amqfast._core.link import Link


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


class Dialler:
    """Like `socket.create_connection`, but it gives up once the link is no longer wanted.

    `pause` waits for `bell` or a writable descriptor, and tells whether to go on.
    """

    def __init__(self, link: Link, pause: Callable[[int | None, float], bool], bell: Bell) -> None:
        self._link = link
        self._pause = pause
        self._bell = bell

    def connect(self) -> socket.socket:
        addresses = sockets.numeric(self._link.endpoint) or self._look_up()
        failures = []
        for address, seconds in sockets.in_turn(addresses, self._link.deadline):
            try:
                return self._try(address, time.monotonic() + seconds)
            except OSError as error:
                failures.append(error)
        raise sockets.most_telling(failures)

    def _look_up(self) -> Sequence[sockets.Address]:
        outcome: list[Sequence[sockets.Address] | OSError] = []

        def ask() -> None:
            try:
                outcome.append(sockets.look_up(self._link.endpoint))
            except OSError as error:
                outcome.append(error)
            self._bell.ring()

        thread = threading.Thread(target=ask, name="amqfast-resolver", daemon=True)
        try:
            thread.start()
        except RuntimeError:  # the interpreter is exiting
            return sockets.look_up(self._link.endpoint)
        while not outcome:
            if not self._pause(None, math.inf):
                raise TimeoutError
        thread.join()
        if isinstance(outcome[0], OSError):
            raise outcome[0]
        return outcome[0]

    def _try(self, address: sockets.Address, until: float) -> socket.socket:
        attempt = sockets.prepare(address, self._link.endpoint)
        try:
            with suppress(BlockingIOError):
                attempt.connect(address[4])
            while not _is_connected(attempt):
                left = until - time.monotonic()
                if left <= 0 or not self._pause(attempt.fileno(), left):
                    raise TimeoutError
        except BaseException:
            attempt.close()
            raise
        return attempt


def _is_connected(attempt: socket.socket) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(attempt, selectors.EVENT_WRITE)
        if not selector.select(0):
            return False
    if code := attempt.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
        raise OSError(code, os.strerror(code))
    return True
