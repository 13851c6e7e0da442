"""The parts of dialling and reading that both fronts share."""

import errno
import socket
import time
from collections.abc import Iterator, Sequence
from typing import Any

from amqfast.url import Endpoint

# While messages stream in, a pause of this many seconds makes reads fewer and larger.
NAP = 0.0005
# A read of this size suggests that more is waiting.
FULL_READ = 32 << 10

Address = tuple[socket.AddressFamily, socket.SocketKind, int, str, Any]


def look_up(endpoint: Endpoint, flags: int = 0) -> Sequence[Address]:
    """A name server may take long, so the fronts call this on a thread that they can leave."""
    # Encoding the name here spares the import of the IDNA codec for the usual, ASCII one.
    host = endpoint.host.encode("ascii" if endpoint.host.isascii() else "idna")
    return socket.getaddrinfo(host, endpoint.port, type=socket.SOCK_STREAM, flags=flags)


def numeric(endpoint: Endpoint) -> Sequence[Address]:
    """The address, if it needs no name server."""
    try:
        return look_up(endpoint, socket.AI_NUMERICHOST)
    except socket.gaierror:
        return ()


def in_turn(addresses: Sequence[Address], deadline: float) -> Iterator[tuple[Address, float]]:
    """Each address with its share of the seconds that are left."""
    for index, address in enumerate(addresses):
        yield address, (deadline - time.monotonic()) / (len(addresses) - index)


def prepare(address: Address, endpoint: Endpoint) -> socket.socket:
    """A non-blocking socket with the options that the URL asks for."""
    made = socket.socket(*address[:3])
    try:
        made.setblocking(False)
        made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, endpoint.tcp_no_delay)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, endpoint.keep_alive)
        if endpoint.socket_buffer_size:
            for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
                made.setsockopt(socket.SOL_SOCKET, option, endpoint.socket_buffer_size)
    except OSError:
        made.close()
        raise
    return made


def most_telling(failures: list[OSError]) -> OSError:
    """That this machine has no IPv6 says nothing about the broker."""
    local = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT, errno.ENETUNREACH)
    return min(failures, key=lambda failure: failure.errno in local)
