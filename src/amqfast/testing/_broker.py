"""One real broker: its ports, its files and its process."""

import shutil
import tempfile
import weakref
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from amqfast.testing import _classic, _jvm
from amqfast.testing._config import Site
from amqfast.testing._errors import BrokerUnavailable
from amqfast.testing._process import Server, reserve_port
from amqfast.testing._settings import HOST, Settings


@dataclass(eq=False, repr=False)
class Broker(Settings):
    """A real Apache broker on a loopback port."""

    def __post_init__(self) -> None:
        self._server: Server | None = None
        self._resources = ExitStack()
        self._release = weakref.finalize(self, self._resources.close)
        self.port = reserve_port(self._resources, self.port)
        schemes = [*self.protocols, *(["ssl"] if self.tls else [])]
        self._ports = {"tcp": self.port} | {each: reserve_port(self._resources) for each in schemes}
        self._directory = Path(tempfile.mkdtemp(prefix="amqfast-broker-"))
        self._resources.callback(shutil.rmtree, self._directory, ignore_errors=True)

    @property
    def url(self) -> str:
        """The OpenWire URL."""
        return self.url_for("tcp")

    @property
    def tls_url(self) -> str:
        """The OpenWire URL over TLS."""
        return self.url_for("ssl")

    def url_for(self, scheme: str) -> str:
        """The URL of one of `protocols`."""
        return f"{scheme}://{HOST}:{self._ports[scheme]}"

    @property
    def pid(self) -> int | None:
        """The id of the broker's process, while it runs."""
        return self._server.pid if self._server else None

    @property
    def log(self) -> Path:
        """The file that holds the broker's output, from every run."""
        return self._directory / "broker.log"

    def start(self, *, wait: bool = True) -> Self:
        """Start the broker, unless it is running, and wait until it is ready."""
        if self.pid is None:
            data = Path(self.data_dir or self._directory / "data").absolute()
            self._program = _classic.prepare(self, Site(self._directory, data, self._ports, None))
            command = _jvm.command(
                self._program, heap=self.heap, full_jit=self.full_jit, options=self.java_options
            )
            self._server = Server("The broker", command, self._directory, self.log)
            self._resources.callback(self._server.kill)
        if wait:
            self.wait_ready()
        return self

    def wait_ready(self) -> None:
        """Wait until the broker accepts clients."""
        if self._server is None:
            raise BrokerUnavailable("The broker has not been started.")
        try:
            self.version = self._server.wait_for(self._program.ready, self.timeout)["version"]
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Shut the broker down in good order. The ports and the store stay."""
        if self._server:
            self._server.stop()

    def kill(self) -> None:
        """End the broker as a crash would. The ports and the store stay."""
        if self._server:
            self._server.kill()

    def close(self) -> None:
        """End the broker for good, and delete its files."""
        self._release()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.close()
