"""Moves bytes between the engine and an asyncio transport."""

import asyncio
from collections.abc import Callable
from typing import cast

from amqfast._core import sockets
from amqfast._core.engine import Engine
from amqfast._core.link import Link

# While messages stream in, a pause after each small read makes reads fewer and larger.
_NAP = 0.0005
_FULL_READ = 32 << 10


class Transport(asyncio.BufferedProtocol):
    """`enter` runs a call into the engine, and then brings everything in line with it."""

    def __init__(
        self, engine: Engine, link: Link, enter: Callable[[Callable[[], object]], None]
    ) -> None:
        self.link = link
        self._engine = engine
        self._enter = enter
        self._loop = asyncio.get_running_loop()
        self._stream: asyncio.Transport | None = None
        self._writable = False
        self._dialling = self._loop.create_task(self._dial())

    async def _dial(self) -> None:
        endpoint = self.link.endpoint
        try:
            await self._loop.create_connection(
                lambda: self, endpoint.host, endpoint.port, happy_eyeballs_delay=0.25
            )
        except (OSError, UnicodeError) as error:
            # For a name with several addresses, asyncio keeps only the text of the errors.
            refused = "Multiple exceptions" in str(error) and "Connect call failed" in str(error)
            self.connection_lost(ConnectionRefusedError() if refused else error)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._stream = cast(asyncio.Transport, transport)
        if self.link is self._engine.link:
            sockets.configure(transport.get_extra_info("socket"), self.link.endpoint)
            self._writable = True
            self._enter(self._engine.link_up)
        else:
            self._stream.abort()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self.link.buffer()

    def buffer_updated(self, nbytes: int) -> None:
        if self.link is self._engine.link:
            self._enter(lambda: self._engine.received(nbytes))
        if self._engine.hub.streaming and nbytes < _FULL_READ and self._stream is not None:
            self._stream.pause_reading()
            self._loop.call_later(_NAP, self._stream.resume_reading)

    def connection_lost(self, exc: Exception | None) -> None:
        self._writable = False
        if self.link is self._engine.link:
            self._enter(lambda: self._engine.link_down(exc))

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
            stream.write(chunk)

    def close(self) -> None:
        self._writable = False
        if self._stream is None:
            self._dialling.cancel()
        else:
            self._stream.abort()
