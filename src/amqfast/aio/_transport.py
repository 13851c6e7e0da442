"""Moves bytes between the engine and an asyncio transport."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import cast

from amqfast._core import sockets
from amqfast._core.engine import Engine
from amqfast._core.link import Link
from amqfast.errors import ConnectionLost


class Transport(asyncio.BufferedProtocol):
    """`enter` runs a call into the engine, and then brings everything in line with it."""

    def __init__(
        self, engine: Engine, link: Link, enter: Callable[[Callable[[], object]], None]
    ) -> None:
        self.link = link
        self._engine = engine
        self._enter = enter
        self._socket: socket.socket | None = None
        self._stream: asyncio.Transport | None = None
        self._last_chunk = self._inherited = b""
        self._start()

    def _start(self) -> None:
        self._writable = self._gathering = False
        self._loop = asyncio.get_running_loop()
        self._dialling = self._loop.create_task(self._dial(), name="amqfast")
        self._dialling.add_done_callback(self._after_dialling)

    async def _dial(self) -> None:
        try:
            self._socket = self._socket or await self._connect()
            await self._loop.create_connection(lambda: self, sock=self._socket)
        except Exception as error:
            self.connection_lost(error)

    def _after_dialling(self, task: asyncio.Task[None]) -> None:
        if task.cancelled():  # as `asyncio.run` ends, there may still be something to flush
            self.connection_lost(ConnectionLost("dialling was cancelled"))

    async def _connect(self) -> socket.socket:
        endpoint, loop = self.link.endpoint, self._loop
        addresses = sockets.numeric(endpoint) or await loop.run_in_executor(
            None, sockets.look_up, endpoint
        )
        failures = []
        for address, seconds in sockets.in_turn(addresses, self.link.deadline):
            try:
                with ExitStack() as unless_connected:
                    attempt = unless_connected.enter_context(sockets.prepare(address, endpoint))
                    async with asyncio.timeout(min(seconds, 3600)):
                        await loop.sock_connect(attempt, address[4])
                    unless_connected.pop_all()
                    return attempt
            except OSError as error:
                failures.append(error)
        raise sockets.most_telling(failures)

    def move_here(self) -> None:
        """Go on in the running loop, since the one that had the socket will never run again."""
        if self._stream is None or self._socket is None or self._socket.fileno() < 0:
            self._engine.link_down(ConnectionLost("the event loop stopped"))
            return
        self._gather(False)
        unsent = self._stream.get_write_buffer_size()
        self._inherited = self._last_chunk[len(self._last_chunk) - unsent :]
        self._socket, self._stream = self._socket.dup(), None
        self._start()

    def after_fork(self) -> None:
        """Let go of the socket without closing the descriptor, which the parent's loop watches."""
        if self._socket is not None and self._socket.fileno() >= 0:
            with socket.socket() as blank:
                os.dup2(blank.fileno(), self._socket.fileno(), inheritable=False)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        stream = self._stream = cast(asyncio.Transport, transport)
        if self.link is not self._engine.link:
            stream.abort()
            return
        # What the socket won't take stays with the engine, but for the end of one chunk.
        stream.set_write_buffer_limits(0)
        if not self.link.endpoint.tcp_no_delay:  # asyncio has just switched it on
            stream.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 0)
        self._writable = True
        if self._inherited:
            stream.write(self._inherited)
        self._enter(self.write if self.link.dialled else self._engine.link_up)

    def get_buffer(self, sizehint: int) -> memoryview:
        wanted = self.link is self._engine.link
        return self.link.buffer() if wanted else memoryview(bytearray(sockets.FULL_READ))

    def buffer_updated(self, nbytes: int) -> None:
        if self.link is self._engine.link:
            self._enter(lambda: self._engine.received(nbytes))
        if self._engine.hub.streaming and nbytes < sockets.FULL_READ and not self._gathering:
            # Pausing would last a millisecond at least on most loops, and leave the broker idle.
            self._gather(True)
            self._loop.call_later(sockets.NAP, self._gather, False)

    def _gather(self, on: bool) -> None:
        """Have the socket stay quiet until it holds a full read."""
        self._gathering = on
        # Only Linux is known to report what is waiting when the mark is lowered again.
        if sys.platform == "linux" and self._socket is not None:
            mark = sockets.FULL_READ if on else 1
            with suppress(OSError):  # it is closed
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, mark)

    def connection_lost(self, exc: Exception | None) -> None:
        self._writable = False
        if self.link is self._engine.link:
            self._enter(lambda: self._engine.link_down(exc or EOFError()))

    def pause_writing(self) -> None:
        self._writable = False

    def resume_writing(self) -> None:
        self._writable = True
        self._enter(self.write)

    def write(self) -> None:
        stream = self._stream
        if stream is None or stream.is_closing() or self.link is not self._engine.link:
            return
        while self._writable and (chunk := self._engine.output()):
            self._last_chunk = chunk
            stream.write(chunk)

    def close(self) -> None:
        self._writable = False
        if self._loop.is_closed():
            return
        if self._stream is None:
            self._dialling.cancel()
        elif self._stream.get_write_buffer_size():
            self._stream.abort()  # nobody is reading, and closing would wait for that
        else:
            self._stream.close()
