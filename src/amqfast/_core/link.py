"""One attempt to reach a broker, and the byte stream that comes of it."""

import math
from collections.abc import Callable
from socket import gaierror
from typing import TYPE_CHECKING

from amqfast._core.settings import LinkInfo, Settings
from amqfast._wire.codec import Decoder, Encoder
from amqfast._wire.structures import WireFormatInfo
from amqfast.errors import ConnectError, ProtocolError
from amqfast.url import Endpoint

if TYPE_CHECKING:
    from amqfast._core.tls import Tls

OLDEST_VERSION = 9
LARGEST_FRAME = 2**31 - 1
# What we accept from a broker that states no limit, or a lower one: it may hold larger messages
# that came in by another connector.
RECEIVE_LIMIT = 512 << 20
# A dispatch is a little larger than the send that it came from.
_DISPATCH_ALLOWANCE = 1 << 20

_GREETINGS = {
    b"HTTP": "it speaks HTTP, like the web console: OpenWire is usually on port 61616",
    b"AMQP": "it speaks AMQP: OpenWire is usually on port 61616",
    b"ERROR": "it speaks STOMP: OpenWire is usually on port 61616",
    b"\x15\x03": "it expects TLS: try ssl://",
}


class Link:
    """The front gives every link a socket of its own."""

    def __init__(self, endpoint: Endpoint, settings: Settings, deadline: float) -> None:
        self.endpoint = endpoint
        self.deadline = deadline
        self.decoder, self.encoder = Decoder(), Encoder()
        self.dialled = False
        self.negotiated = False
        self.info: LinkInfo | None = None
        self.last_read = self.last_write = 0.0
        self.ignored_since = -math.inf  # when a farewell last went unanswered
        self.inactivity = (
            settings.inactivity_timeout
            if endpoint.inactivity_timeout is None
            else endpoint.inactivity_timeout
        )
        self._greeting = b""
        self._tls: Tls | None = None
        if endpoint.tls:
            from amqfast._core import tls

            self._tls = tls.Tls(endpoint, settings.tls_context(endpoint.verify_host_name))

    def start(self) -> None:
        self.dialled = True
        if self._tls:
            self._tls.start()
        self.encoder.encode(self._offer())

    def release(self) -> None:
        """Free the buffers now: the errors that a link ends with keep it in cycles for long."""
        del self.decoder, self.encoder
        self._tls = None

    def buffer(self) -> memoryview:
        """Where the next bytes from the socket go."""
        return self._tls.buffer if self._tls else self.decoder.writable()

    def received(self, count: int, on_plain: Callable[[], None]) -> None:
        if not self._greeting:
            self._greeting = bytes(self.buffer()[: min(count, 8)])
        if self._tls:
            self._tls.decrypt(count, self.decoder, on_plain)
        else:
            self.decoder.wrote(count)
            on_plain()

    def output(self) -> bytes | None:
        """The next bytes for the socket."""
        return self._tls.encrypt(self.encoder.take) if self._tls else self.encoder.take()

    def _offer(self) -> WireFormatInfo:
        from amqfast import __version__, java

        endpoint, inactivity = self.endpoint, round(min(self.inactivity, 1e9) * 1000)
        properties: dict[str, object] = {
            "TightEncodingEnabled": endpoint.tight,
            "CacheEnabled": endpoint.cache,
            "CacheSize": endpoint.cache_size,
            "StackTraceEnabled": endpoint.stack_trace,
            "TcpNoDelayEnabled": endpoint.tcp_no_delay,
            "SizePrefixDisabled": False,
            "MaxInactivityDuration": java.Long(inactivity),
            "MaxInactivityDurationInitalDelay": java.Long(min(10_000, inactivity // 3)),
            "Host": endpoint.host,
            "ProviderName": "amqfast",
            "ProviderVersion": __version__,
        }
        if endpoint.max_frame_size:
            properties["MaxFrameSize"] = java.Long(endpoint.max_frame_size)
        return WireFormatInfo(version=endpoint.version, properties=properties)

    def negotiate(self, theirs: WireFormatInfo) -> None:
        """Each side works the result out for itself, by the same rules."""
        endpoint, offer = self.endpoint, theirs.properties or {}

        def number(name: str) -> int:
            value = offer.get(name)
            return value if isinstance(value, int) and value > 0 else 0

        version = min(theirs.version, endpoint.version)
        if version < OLDEST_VERSION:
            raise ConnectError(
                f"{endpoint} speaks OpenWire {theirs.version}, and {OLDEST_VERSION} is the oldest"
                " that amqfast does"
            )
        agreed = (
            version,
            endpoint.tight and offer.get("TightEncodingEnabled") is True,
            endpoint.cache and offer.get("CacheEnabled") is True,
            min(endpoint.cache_size, number("CacheSize")),
            endpoint.stack_trace and offer.get("StackTraceEnabled") is True,
        )
        stated = min(
            number("MaxFrameSize") or LARGEST_FRAME, endpoint.max_frame_size or LARGEST_FRAME
        )
        accepted = stated + _DISPATCH_ALLOWANCE
        self.encoder.configure(*agreed, min(stated, LARGEST_FRAME))
        self.decoder.configure(
            *agreed, max(accepted, RECEIVE_LIMIT) if accepted < LARGEST_FRAME else RECEIVE_LIMIT
        )
        # A broker that doesn't watch the link still answers our probes.
        self.inactivity = min(self.inactivity, number("MaxInactivityDuration") / 1000 or math.inf)
        self.negotiated = True
        release = offer.get("ProviderVersion")
        self.info = LinkInfo(
            *agreed[:3],
            min(stated, LARGEST_FRAME),
            release if isinstance(release, str) else None,
            *(self._tls.describe() if self._tls else (None, None, None)),
        )

    def explain(self, cause: BaseException) -> ConnectError:
        """Why no connection came of this link."""
        if isinstance(cause, ConnectError):
            return cause
        error = ConnectError(f"can't connect to {self.endpoint}: {self._likely_cause(cause)}")
        error.__cause__ = cause
        return error

    def _likely_cause(self, cause: BaseException) -> str:
        late = isinstance(cause, TimeoutError)
        if not self.dialled:
            if isinstance(cause, ConnectionRefusedError):
                return "the connection was refused: is the broker running, and on this port?"
            if isinstance(cause, gaierror | UnicodeError):
                return f"the host name can't be resolved ({describe(cause)})"
            return "no answer: is the host up, and the port open?" if late else describe(cause)
        if self.negotiated:
            return "the broker didn't answer the login" if late else describe(cause)
        if isinstance(cause, ProtocolError):
            hints = (hint for start, hint in _GREETINGS.items() if self._greeting.startswith(start))
            return next(hints, f"it doesn't speak OpenWire ({cause})")
        what = "it stayed silent" if late else "it hung up"
        if not self._tls:
            return f"{what}: is this the OpenWire port, and does it expect TLS (ssl://)?"
        if self._greeting:
            return (
                f"{what} during TLS: is this the OpenWire port, or is a client certificate needed?"
            )
        return f"{what} when offered TLS: is this a port without TLS (tcp://)?"


def describe(cause: BaseException) -> str:
    if isinstance(cause, EOFError):
        return "the broker closed the connection"
    return getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
