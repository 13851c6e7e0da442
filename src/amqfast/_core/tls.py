"""TLS in memory, so that both fronts move plain bytes and get the same errors."""

import ssl
from collections.abc import Callable
from typing import Any

from amqfast._wire.codec import Decoder
from amqfast.errors import ConnectError
from amqfast.url import Endpoint

_READ_SIZE = 256 << 10


def default_context(verify_host_name: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.check_hostname = verify_host_name
    return context


class Tls:
    def __init__(self, endpoint: Endpoint, context: ssl.SSLContext) -> None:
        self._endpoint = endpoint
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        # The program's context is not ours to change, and it checks whatever name it is given.
        nameless = context.check_hostname and not endpoint.verify_host_name
        self._session = context.wrap_bio(
            self._incoming, self._outgoing, server_hostname=None if nameless else endpoint.host
        )
        self._established = False
        self.buffer = memoryview(bytearray(_READ_SIZE))

    def start(self) -> None:
        self._shake_hands()

    def describe(self) -> tuple[str | None, str | None, dict[str, Any] | None]:
        """The version, the cipher and the broker's certificate."""
        cipher = self._session.cipher()
        return self._session.version(), cipher[0] if cipher else None, self._session.getpeercert()

    def decrypt(self, count: int, decoder: Decoder, on_plain: Callable[[], None]) -> None:
        """Move `count` bytes from `buffer` to the decoder, calling back whenever it is full."""
        self._incoming.write(self.buffer[:count])
        if not self._established and not self._shake_hands():
            return
        more = True
        while more:
            space, filled = decoder.writable(), 0
            try:
                while more and filled < len(space):
                    read: int = self._session.read(len(space) - filled, space[filled:])  # type: ignore[assignment]
                    filled += read
                    more = read > 0 and bool(self._incoming.pending or self._session.pending())
            except (ssl.SSLWantReadError, ssl.SSLZeroReturnError):
                more = False
            except ssl.SSLError as error:
                raise self._explain(error) from error
            decoder.wrote(filled)
            on_plain()

    def encrypt(self, take_plain: Callable[[], bytes | None]) -> bytes | None:
        if self._established and (plain := take_plain()) is not None:
            self._session.write(plain)
        return self._outgoing.read() or None

    def _shake_hands(self) -> bool:
        try:
            self._session.do_handshake()
        except ssl.SSLWantReadError:
            return False
        except ssl.SSLError as error:
            raise self._explain(error) from error
        self._established = True
        return True

    def _explain(self, error: ssl.SSLError) -> ConnectError:
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = f"its certificate was not accepted: {error.verify_message}"
        elif error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL"):
            cause = "it doesn't speak TLS: try tcp://"
        elif "CERTIFICATE" in (error.reason or ""):
            cause = f"it wants a client certificate that it trusts ({error.reason})"
        else:
            cause = error.reason or str(error)
        return ConnectError(f"TLS with {self._endpoint} failed: {cause}")
