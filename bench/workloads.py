"""The clients, and the work that they are given."""

from dataclasses import dataclass, replace

TUNED_JAVA = (
    "jms.alwaysSessionAsync=false",
    "jms.optimizeAcknowledge=true",
    "jms.prefetchPolicy.queuePrefetch=200",  # optimized acks of a larger one stall a backlog
    "jms.prefetchPolicy.topicPrefetch=1000",  # it keeps each message until it is acknowledged
    "jms.checkForDuplicates=false",
    "jms.copyMessageOnSend=false",
    "jms.watchTopicAdvisories=false",
    "ioBufferSize=65536",
)


@dataclass(frozen=True)
class Client:
    """A driver with its settings. `driver` is `java`, or a module of `bench.drivers`."""

    driver: str
    protocol: str = "tcp"
    url_options: tuple[str, ...] = ()
    jvm_options: tuple[str, ...] | None = None  # None: it has no JVM
    replay: str = "replay"  # the driver's action for a replay
    consumers: int = 1
    destinations: int = 0  # at least this many in a replay
    length: int = 1  # of its measured runs, in usual runs


def _interfaces(name: str, driver: str) -> dict[str, Client]:
    return {name: Client(driver)} | {
        f"{name}-{style}": Client(driver, replay=f"replay_{style}")
        for style in ("listener", "batch", "events")
    }


_TUNED = Client("java", url_options=TUNED_JAVA, jvm_options=("-XX:+UseSerialGC", "-Xmn32m"))

CLIENTS = {
    # Java goes first, so its long warm-up warms the broker for everyone.
    "java-tuned": _TUNED,
    "java-default": Client("java", jvm_options=()),
    "jpype": replace(_TUNED, driver="java_jpype"),
    "stomp.py": Client("stomp_py", "stomp"),
    "stompman": Client("stomp_man", "stomp"),
    "proton": Client("qpid_proton", "amqp"),
    **_interfaces("amqfast", "amqfast_blocking"),
    **_interfaces("amqfast-aio", "amqfast_aio"),
    "amqfast-watch": Client("amqfast_watch", replay="replay_events"),
    "amqfast-1k-consumers": Client("amqfast_blocking", replay="replay_listener", consumers=1000),
    "amqfast-10k-destinations": Client("amqfast_blocking", destinations=10_000),
    "amqfast-long-run": Client("amqfast_blocking", length=10),
}

_JAVA = ("java-tuned",)
_REPLAY_PEERS = (*_JAVA, "java-default", "jpype", "stomp.py", "stompman")
_EVERYONE = (*_REPLAY_PEERS, "proton", "amqfast", "amqfast-aio")


@dataclass(frozen=True)
class Workload:
    """Actions that one client does in order, each timed, on the same number of messages.

    - `replay`: read one property of each advisory, and the destination in its data structure.
    - `send`: non-persistent, one call a message, until the broker has them all.
    - `send_many`: persistent, in transactions of `batch`.
    - `drain`: consume what was sent, reading the body and one property of each message.
    - `startup`: the same, timed from the start of a new process.
    - `request`: one round trip at a time to a Java responder.
    """

    actions: tuple[str, ...] = ("send", "drain")
    clients: tuple[str, ...] = _JAVA  # those shown besides the ones that a target names
    server: str = "classic"  # or `artemis`, or `replay`
    tls: bool = False
    url_options: tuple[str, ...] = ()
    size: int = 256  # characters of text
    alphabet: str = "abcdefghijklmnopqrstuvwxyz"
    entries: int = 0  # if any, the body is a map with that text in each
    properties: int = 3
    compress: bool = False
    batch: int = 1
    most: int = 200_000  # messages in a run: the broker holds them all in memory

    def checksum(self, action: str, count: int) -> int:
        """What a client must add up. A message's `seq` is the number of its batch's first."""
        if action in ("drain", "startup"):
            return count * (self.entries or self.size) + count * (count - self.batch) // 2
        return count * self.size if action == "request" else 0


_REPLAY = Workload(("replay",), _REPLAY_PEERS, "replay", most=100_000_000)

WORKLOADS = {
    "replay": _REPLAY,
    "replay-uncached": replace(
        _REPLAY, clients=_JAVA, url_options=("wireFormat.cacheEnabled=false",)
    ),
    "queue": Workload(clients=_EVERYONE),
    "persistent": Workload(("send_many", "drain"), _EVERYONE, batch=1000),
    "request": Workload(("request",), _EVERYONE),
    "startup": Workload(("send", "startup"), _EVERYONE, most=1),
    "1mb": Workload(size=1_000_000, most=200),
    "10mb": Workload(size=10_000_000, most=20),
    "tls": Workload(tls=True),
    "artemis": Workload(server="artemis", most=100_000),
    "map": Workload(entries=16, size=16),
    "compressed": Workload(size=4000, compress=True),
    "non-ascii": Workload(alphabet="aeinrstäéñøßджяλπ中文日本語한글"),
    "properties": Workload(properties=50, most=50_000),
}
