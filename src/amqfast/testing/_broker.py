"""One real broker: its ports, its files and its process."""

import atexit
import os
import re
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self, get_args

from amqfast.testing import _artemis, _classic
from amqfast.testing._config import Site
from amqfast.testing._database import start_h2
from amqfast.testing._errors import BrokerUnavailable
from amqfast.testing._jvm import find_java
from amqfast.testing._process import Server, reserve_port
from amqfast.testing._settings import HOST, Protocol, Settings

FLAVOURS = {"classic": _classic, "artemis": _artemis}


@dataclass(eq=False, repr=False)
class Broker(Settings):
    """A real Apache broker on loopback. As a context manager, it starts and is closed.

    The broker is downloaded on first use, and dies with this process. Arguments stay readable as
    attributes, with what was left open filled in: `port`, `version`, `data_dir`, `store.url`.

    Args:
        kind: `"classic"` or `"artemis"`.
        version: The release to download. Classic defaults to 6.3.3, Artemis to 2.40.0.
        home: An installed distribution to run instead. Without `version`, it defaults to
            `ACTIVEMQ_HOME` or `ARTEMIS_HOME`.
        name: The broker's name.
        port: The OpenWire port; by default a free one.
        data_dir: A directory for the store, which is then kept; by default a temporary one.
        users: Logins. Without any, everyone is let in.
        rules: Who may do what. Without any, every user may do everything.
        tls: Adds a connector at `tls_url`.
        protocols: Adds connectors at `url_for(protocol)`.
        advisories: On, off, or `"all"` for the optional ones too. By default as the broker is
            shipped: on for Classic, off for Artemis.
        policies: By destination pattern, Classic's `policyEntry` attributes or Artemis's
            `address-setting` elements.
        attributes: Classic's `broker` attributes, or Artemis's simple `core` elements.
        connector_options: Options in the URL of each OpenWire connector.
        properties: Artemis's broker properties.
        memory_limit: Bytes of memory for messages.
        store_limit: Bytes of disk for persistent messages (Classic).
        fail_when_full: Refuse sends at a limit, in place of blocking (Classic) or paging (Artemis).
        scheduler: Whether Classic delivers delayed messages late.
        statistics: Whether Classic has the statistics plugin.
        store: A database in place of KahaDB (Classic).
        shared_store: Other brokers use this store too, and one at a time serves.
        peers: URLs of brokers to forward messages to. See `Cluster`.
        full_jit: Use the JVM's optimising compiler: slower to start, right for benchmarks.
        heap: The JVM's largest heap, as for `-Xmx`.
        java_options: More options for the JVM.
        timeout: Seconds that the broker may take to start, not counting the download.
    """

    def __post_init__(self) -> None:
        self._check()
        self._flavour = FLAVOURS[self.kind]
        self._flavour.check(self)
        if self.version is None:
            self.home = self.home or os.environ.get(self._flavour.HOME_VARIABLE)
            self.version = None if self.home else self._flavour.DEFAULT_VERSION
        self._server: Server | None = None
        self._owner = os.getpid()
        with ExitStack() as resources:
            self.port = reserve_port(resources, self.port)
            schemes = [*self.protocols, *(["ssl"] if self.tls else [])]
            self._ports = {"tcp": self.port} | {each: reserve_port(resources) for each in schemes}
            self._directory = Path(tempfile.mkdtemp(prefix="amqfast-broker-"))
            resources.callback(shutil.rmtree, self._directory, ignore_errors=True)
            self._resources = resources.pop_all()
        self._data = Path(self.data_dir or self._directory / "data").expanduser().absolute()
        self.data_dir = self._data
        atexit.register(self.close)

    def _check(self) -> None:
        if self.kind not in FLAVOURS:
            raise ValueError(f"kind must be 'classic' or 'artemis', not {self.kind!r}")
        if self.version is not None and self.home:
            raise ValueError("give a version to download or an installed home, not both")
        if self.version is not None and not re.fullmatch(r"\d+\.\d+\.\d+", self.version):
            raise ValueError(f"version must be a release such as 6.3.3, not {self.version!r}")
        if self.advisories not in (None, True, False, "all"):
            raise ValueError(f"advisories must be True, False or 'all', not {self.advisories!r}")
        if not set(self.protocols) <= set(get_args(Protocol)):
            raise ValueError(f"protocols must be a list out of {get_args(Protocol)}")
        if self.rules and not self.users:
            raise ValueError("rules need users to apply to")

    def __repr__(self) -> str:
        return f"<Broker {self.kind} {self.version or self.home} at {self.url}>"

    @property
    def url(self) -> str:
        """The OpenWire URL."""
        return self.url_for("tcp")

    @property
    def tls_url(self) -> str:
        """The OpenWire URL over TLS."""
        return self.url_for("ssl")

    def url_for(self, protocol: str) -> str:
        """The URL of one of `protocols`."""
        if protocol not in self._ports:
            raise ValueError(f"this broker has no {protocol} connector: see tls= and protocols=")
        return f"{protocol}://{HOST}:{self._ports[protocol]}"

    @property
    def pid(self) -> int | None:
        """The id of the broker's process, while it runs."""
        return self._server.pid if self._server else None

    @property
    def log(self) -> Path:
        """The file that holds the broker's output, from every run, until it is closed."""
        return self._directory / "broker.log"

    def start(self, *, wait: bool = True) -> Self:
        """Start the broker unless it is running, and wait until it accepts clients.

        A standby is not ready while its master lives: start it with `wait=False`.

        Raises:
            BrokerUnavailable: With the cause, or the end of the log.
        """
        if not self._directory.exists():
            raise BrokerUnavailable("The broker has been closed.")
        if self.pid is None:
            find_java()  # before any download
            self._start_database()
            site = Site(self._directory, self._data, self._ports, self.store)
            command = self._flavour.prepare(self, site).command(
                heap=self.heap, full_jit=self.full_jit, options=self.java_options
            )
            self._server = Server(f"The {self.kind} broker", command, self._directory, self.log)
        if wait:
            self.wait_ready()
        return self

    def wait_ready(self) -> None:
        """Wait until the broker accepts clients. One that fails to is killed."""
        self.version = self._wait_for(self._flavour.ready_pattern(self))["version"]

    def wait(self) -> int:
        """Block until the broker's process ends, and return its exit status."""
        return self._started().wait()

    def stop(self) -> None:
        """Shut the broker down in good order. Its ports and its store stay for `start()`."""
        if self._server:
            self._server.stop()

    def kill(self) -> None:
        """End the broker as a crash would. Its ports and its store stay for `start()`."""
        if self._server:
            self._server.kill()

    def close(self) -> None:
        """End the broker for good, and delete its files, except a `data_dir` that was given."""
        if os.getpid() != self._owner:  # a forked child is leaving
            return
        atexit.unregister(self.close)
        with self._resources:
            if self._data.is_relative_to(self._directory):
                self.kill()
            else:
                self.stop()

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start_database(self) -> None:
        if self.store and not self.store.url:
            self.store = start_h2(self.store, self._directory, self._data, self._resources)

    def _started(self) -> Server:
        if self._server is None:
            raise BrokerUnavailable("The broker has not been started.")
        return self._server

    def _wait_for(self, pattern: str, times: int = 1) -> re.Match[str]:
        try:
            return self._started().wait_for(pattern, self.timeout, times)
        except BaseException:
            self.kill()
            raise
