"""What amqfast aims for. Each target can be run by itself, by its name."""

from dataclasses import dataclass
from math import inf

from bench.measure import typical

JAVA = "java-tuned"
_BOTH_JAVAS = (JAVA, "java-default")


@dataclass(frozen=True)
class Check:
    """Bounds on a client's figure: as a multiple of `against`'s, or else by itself."""

    workload: str
    action: str
    client: str
    metric: str
    against: str | None = None
    least: float = 0
    most: float = inf

    def value(self, results: dict) -> float | None:
        def figure(client: str) -> float | None:
            samples = results.get(self.workload, {}).get(client, {}).get(self.action, [])
            return typical(samples, self.metric)

        ours, theirs = figure(self.client), figure(self.against) if self.against else 1
        return None if ours is None or not theirs else ours / theirs

    def met(self, results: dict) -> bool | None:
        value = self.value(results)
        return None if value is None else self.least <= value <= self.most


@dataclass(frozen=True)
class Target:
    title: str
    checks: list[Check]
    one_is_enough: bool = False

    def met(self, results: dict) -> bool | None:
        """None if that depends on something that was not run."""
        verdicts = {check.met(results) for check in self.checks}
        if self.one_is_enough in verdicts:  # one met is enough, or else one missed is
            return self.one_is_enough
        return None if None in verdicts else not self.one_is_enough


def _replay(client: str, metric: str, against: str | None = None, **bounds: float) -> Check:
    return Check("replay", "replay", client, metric, against, **bounds)


def _less_cpu(workload: str) -> list[Check]:
    return [Check(workload, action, "amqfast", "cpu", JAVA, most=1) for action in ("send", "drain")]


def _no_slower(workload: str) -> list[Check]:
    return [
        Check(workload, action, "amqfast", "rate", java, least=1)
        for action in ("send", "drain")
        for java in _BOTH_JAVAS
    ]


def _scales(client: str, simple: str) -> list[Check]:
    return [_replay(client, "cpu", simple, most=1.3), _replay(client, "growth", most=1.1)]


_STYLES = ("", "-listener", "-batch")

TARGETS = {
    "replay": Target(
        "Replay, plain consumer",
        [_replay(f"amqfast{style}", "rate", JAVA, least=4) for style in _STYLES],
    ),
    "events": Target("Replay, typed events", [_replay("amqfast-events", "rate", JAVA, least=3)]),
    "asyncio": Target(
        "Replay through asyncio",
        [
            _replay(f"amqfast-aio{style}", "rate", f"amqfast{style}", least=0.75)
            for style in (*_STYLES, "-events")
        ],
    ),
    "watch": Target(
        "`watch --json` to a pipe (either)",
        [
            _replay("amqfast-watch", "rate", least=300_000),
            _replay("amqfast-watch", "rate", JAVA, least=0.5),
        ],
        one_is_enough=True,
    ),
    "drain": Target(
        "Live drain",
        [
            Check("queue", "drain", "amqfast", "rate", JAVA, least=1),
            Check("queue", "drain", "amqfast", "cpu", JAVA, most=0.5),
            Check("queue", "drain", "amqfast", "rate", "stomp.py", least=3),
        ],
    ),
    "send": Target(
        "Live non-persistent send",
        [Check("queue", "send", "amqfast", "rate", java, least=1.5) for java in _BOTH_JAVAS]
        + [Check("queue", "send", "amqfast", "cpu", java, most=1 / 3) for java in _BOTH_JAVAS],
    ),
    "send-many": Target(
        "Persistent batches of 1000",
        [
            Check("persistent", "send_many", "amqfast", "rate", java, least=1)
            for java in _BOTH_JAVAS
        ],
    ),
    "request": Target(
        "Request and reply",
        [Check("request", "request", "amqfast", each, JAVA, most=1) for each in ("p50", "p99")],
    ),
    "1mb": Target("1 MB bodies", _no_slower("1mb")),
    "10mb": Target(
        "10 MB bodies", [*_no_slower("10mb"), Check("10mb", "drain", "amqfast", "copies", most=2)]
    ),
    "startup": Target(
        "Process start to first message",
        [
            Check("startup", "startup", "amqfast", "seconds", "stomp.py", most=0.5),
            Check("startup", "startup", "amqfast", "memory", most=20e6),
        ],
    ),
    "tls": Target("TLS", _less_cpu("tls")),
    "uncached": Target(
        "Replay of uncached frames",
        [Check("replay-uncached", "replay", "amqfast", "cpu", JAVA, most=1)],
    ),
    "artemis": Target("Artemis", _less_cpu("artemis")),
    "map": Target("Map bodies", _less_cpu("map")),
    "compressed": Target("Compressed text", _less_cpu("compressed")),
    "non-ascii": Target("Non-ASCII text", _less_cpu("non-ascii")),
    "properties": Target("50 properties", _less_cpu("properties")),
    "consumers": Target("1,000 consumers", _scales("amqfast-1k-consumers", "amqfast-listener")),
    "destinations": Target("10,000 destinations", _scales("amqfast-10k-destinations", "amqfast")),
    "long-run": Target("Ten times the usual run", _scales("amqfast-long-run", "amqfast")),
}
