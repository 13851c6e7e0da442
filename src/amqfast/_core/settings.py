"""The arguments of `connect`, the environment and the URL, merged."""

import os
import time
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from amqfast import url as urls

if TYPE_CHECKING:
    from ssl import SSLContext

DEFAULT_URL = "tcp://localhost:61616"
DEFAULT_MANAGEMENT_ADDRESS = "activemq.management"
# How long a call waits for the broker unless it is told otherwise: long enough to notice a dead
# link and replace it.
OPERATION_TIMEOUT = 60.0


class State(StrEnum):
    """Where a connection stands. `FAILED` and `CLOSED` are final."""

    CONNECTING = "connecting"
    CONNECTED = "connected"
    RECONNECTING = "reconnecting"
    FAILED = "failed"
    CLOSED = "closed"


class Stats(NamedTuple):
    """A connection's counters."""

    sent: int
    """Messages sent."""
    received: int
    """Messages that arrived from the broker."""
    repeated: int
    """Sends that were repeated, because a link broke before they were confirmed."""
    redelivered: int
    """Messages handed to the program again after a failure, a rollback or `recover`."""
    dead_lettered: int
    """Messages given up on."""
    reconnects: int
    """Times the connection was restored."""


class LinkInfo(NamedTuple):
    """What was agreed with the broker for the present link."""

    openwire_version: int
    tight: bool
    """Whether frames use the tight encoding."""
    cache: bool
    """Whether repeated ids and destinations travel as short references."""
    max_frame_size: int
    """The bytes in the largest frame that may be sent."""
    provider_version: str | None
    """Classic's release. Artemis gives that of the Classic library inside it."""
    tls_version: str | None
    """`None` without TLS."""
    tls_cipher: str | None
    certificate: dict[str, Any] | None
    """The broker's, as `ssl.SSLSocket.getpeercert` gives it: empty if it wasn't verified."""


class Settings:
    def __init__(
        self,
        url: str | None,
        *,
        username: str | None,
        password: str | None,
        client_id: str | None,
        ssl: "SSLContext | None",
        timeout: float,
        inactivity_timeout: float,
        reconnect: bool,
        on_state: Callable[[State], object] | None,
        management_address: str | None,
    ) -> None:
        if not timeout > 0:
            raise ValueError(f"timeout must be above zero, not {timeout!r}")
        if not inactivity_timeout >= 0:
            raise ValueError(f"inactivity_timeout can't be {inactivity_timeout!r}")
        environment = os.environ
        self.target = urls.parse(
            environment.get("AMQFAST_URL") or DEFAULT_URL if url is None else url
        )
        if ssl is not None and not hasattr(ssl, "wrap_bio"):
            raise TypeError(
                f"ssl must be an ssl.SSLContext, not {ssl!r}: ssl:// alone turns TLS on"
            )
        if ssl is not None and not all(endpoint.tls for endpoint in self.target.endpoints):
            raise ValueError("ssl= was given, but the URL would connect without TLS: use ssl://")
        self.username = username or self.target.username or environment.get("AMQFAST_USERNAME")
        self.password = password or self.target.password or environment.get("AMQFAST_PASSWORD")
        address = management_address or environment.get("AMQFAST_MANAGEMENT_ADDRESS", "")
        self.management_address = address.strip() or DEFAULT_MANAGEMENT_ADDRESS
        self.connection_id = _unique_id()
        self.given_client_id = client_id or self.target.client_id
        self.client_id = self.given_client_id or self.connection_id
        self.ssl = ssl
        self.timeout = timeout
        self.inactivity_timeout = inactivity_timeout
        self.reconnect = reconnect
        self.on_state = on_state
        self.send_timeout = self.target.send_timeout or OPERATION_TIMEOUT
        self.close_timeout = self.target.close_timeout or min(timeout, OPERATION_TIMEOUT)
        self._default_contexts: dict[bool, SSLContext] = {}

    def tls_context(self, verify_host_name: bool) -> "SSLContext":
        if self.ssl is not None:
            return self.ssl
        # Reading the trust store is too slow to do for every attempt.
        if verify_host_name not in self._default_contexts:
            from amqfast._core.tls import default_context

            self._default_contexts[verify_host_name] = default_context(verify_host_name)
        return self._default_contexts[verify_host_name]


def _unique_id() -> str:
    """Shaped like Java's, so that operators can tell the host and the process."""
    from socket import gethostname

    host = "".join(each if each.isalnum() else "-" for each in gethostname())
    return f"ID:{host}-{os.getpid()}-{time.time_ns() // 1_000_000}-{os.urandom(6).hex()}:1"
