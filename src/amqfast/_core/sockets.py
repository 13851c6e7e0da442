"""The socket options that a URL can ask for."""

import socket
from typing import Protocol

from amqfast.url import Endpoint


class _Socket(Protocol):
    def setsockopt(self, level: int, option: int, value: int, /) -> None: ...


def configure(connected: _Socket, endpoint: Endpoint) -> None:
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, endpoint.tcp_no_delay)
    connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, endpoint.keep_alive)
    if endpoint.socket_buffer_size:
        for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
            connected.setsockopt(socket.SOL_SOCKET, option, endpoint.socket_buffer_size)
