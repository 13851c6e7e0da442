"""The other parties: real brokers, the replay server and the responder."""

import os
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import trustme

from amqfast.testing import TLS, Broker, _downloads
from bench.processes import Process, java_command
from bench.workloads import TUNED_JAVA, WORKLOADS, Workload

REPLAY_TOPIC = "ActiveMQ.Advisory.Replay"
REQUEST_QUEUE = "bench.requests"
HOST = "127.0.0.1"


def _stomp_json_options() -> list[str]:
    """What Apache's distribution has, and its modules lack, to render advisories for STOMP."""
    libraries = ["com.thoughtworks.xstream:xstream:1.4.21", "org.codehaus.jettison:jettison:1.5.7"]
    jars = os.pathsep.join(map(str, _downloads.jars("xstream", libraries)))
    packages = ("lang", "util", "util.concurrent", "util.concurrent.atomic")
    opened = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in packages]
    return [f"-Xbootclasspath/a:{jars}", *opened]


class ReplayServer(Process):
    """Records advisories from `broker`, and plays them to whoever connected last."""

    def record(self, broker: Broker, seed: int, length: int) -> None:
        stomp = broker.url_for("stomp")
        self.tell(action="record", url=broker.url, stomp=stomp, seed=seed, length=length)
        self._tape = self.read_numbers()
        self.expect("idle")
        self.lap = self._tape["length"]

    def url_for(self, scheme: str) -> str:
        return f"{scheme}://{HOST}:{self._tape[scheme]}"

    def checksum(self, count: int, *, events: bool = False) -> int:
        return count // self.lap * self._tape["event_checksum" if events else "checksum"]

    def load(self, destinations: int = 0) -> None:
        """Encode the tape for the subscriptions that the client has now."""
        self.tell(action="load", destinations=destinations)
        self.expect("idle")

    def play(self, count: int) -> None:
        """Start to stream that many advisories, a whole number of laps."""
        self.tell(action="play", laps=count // self.lap)
        self.expect("idle")


class Stage(ExitStack):
    """Starts each server when it is first needed, and ends them all on exit."""

    def __init__(self, seed: int, tape_length: int) -> None:
        super().__init__()
        self.seed, self._tape_length = seed, tape_length

    def url(self, workload: Workload, protocol: str) -> str:
        return getattr(self, workload.server).url_for("ssl" if workload.tls else protocol)

    @cached_property
    def replay(self) -> ReplayServer:
        advisories = {"advisoryForDelivery": True, "advisoryForConsumed": True}
        policies = {"queue://>": advisories, "topic://>": {"pendingMessageLimit": -1}}
        broker = Broker(protocols=["stomp"], policies=policies, java_options=_stomp_json_options())
        self.enter_context(broker)
        server = self.enter_context(ReplayServer(java_command("Stage")))
        server.record(broker, self.seed, self._tape_length)
        return server

    @cached_property
    def classic(self) -> Broker:
        tls = TLS(self.certificates / "server.pem")
        return self.enter_context(
            Broker(protocols=["stomp", "amqp"], tls=tls, full_jit=True, heap="2g")
        )

    @cached_property
    def artemis(self) -> Broker:
        return self.enter_context(Broker("artemis", full_jit=True, heap="2g"))

    @cached_property
    def request_queue(self) -> str:
        responder = self.enter_context(Process(java_command("Stage")))
        url = f"{self.classic.url}?{'&'.join(TUNED_JAVA)}"
        responder.tell(
            action="respond", url=url, destination=REQUEST_QUEUE, size=WORKLOADS["request"].size
        )
        responder.expect("idle")
        return REQUEST_QUEUE

    @cached_property
    def certificates(self) -> Path:
        """A directory with `ca.pem` and `server.pem`."""
        directory, ca = Path(self.enter_context(TemporaryDirectory())), trustme.CA()
        ca.cert_pem.write_to_path(directory / "ca.pem")
        ca.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(directory / "server.pem")
        return directory
