"""Runs one workload: every client warms up, and then they take turns."""

import sys
import time
from contextlib import ExitStack
from random import Random
from statistics import median
from uuid import uuid4

from bench.processes import Failed, Process, driver_command, peak_memory
from bench.stage import REPLAY_TOPIC, Stage
from bench.workloads import CLIENTS, Workload

Sample = dict[str, float]

# Warm-up, in measured runs' worth of time. A broker's code for each protocol needs some too.
WARM_UP = 2
JVM_WARM_UP = 6
LONGEST_WARM_UP = 16
QUIET_COMPILER = 0.05  # the share of a run that a warm JVM may spend compiling
LONGEST_TEXT = 1000
ATTEMPTS = 3
MAY_STALL = ("java-tuned", "jpype")


def make_text(workload: Workload, seed: int) -> tuple[str, int]:
    """Words from a small vocabulary, and how often to repeat them for the workload's size."""
    random, length = Random(seed), min(workload.size, LONGEST_TEXT)
    words = ["".join(random.choices(workload.alphabet, k=random.randint(2, 9))) for _ in range(60)]
    return ".".join(random.choices(words, k=length))[:length], workload.size // length


class Contestant:
    """One client's process, and its samples by action."""

    def __init__(self, name: str, workload: Workload, stage: Stage, process: Process) -> None:
        self.client, self.workload, self.stage = CLIENTS[name], workload, stage
        self.samples: dict[str, list[Sample]] = {action: [] for action in workload.actions}
        self._process = process
        self._step = stage.replay.lap if workload.server == "replay" else workload.batch
        self._count = max(self._step, min(100, workload.most // 100))
        self._idle_memory = peak_memory(process.pid)

    def warm_up(self, seconds: float) -> None:
        """Run until warm, and find the count at which the slowest action takes `seconds`."""
        least = WARM_UP if self.client.jvm_options is None else JVM_WARM_UP
        spent, warm = 0.0, False
        while not warm:
            samples = self._run(self._count).values()
            slowest = max(sample["seconds"] for sample in samples)
            compiling = max(sample.get("compiling", 0) / sample["seconds"] for sample in samples)
            spent += slowest / seconds
            warm = spent >= (least if compiling < QUIET_COMPILER else LONGEST_WARM_UP)
            warm |= "startup" in self.workload.actions
            # One stalled run must not shrink the measured ones to nothing.
            wanted = min(self._count * min(max(seconds / slowest, 0.5), 30), self.workload.most)
            self._count = max(1, int(wanted / self._step)) * self._step
        self._warm_memory = max(sample["memory"] for sample in samples)

    def take_turn(self) -> None:
        for action, sample in self._run(self._count * self.client.length).items():
            sample["growth"] = sample["memory"] / self._warm_memory
            if self.workload.size >= 10_000_000:
                sample["copies"] = (sample["memory"] - self._idle_memory) // self.workload.size
            self.samples[action].append(sample)

    def _run(self, count: int) -> dict[str, Sample]:
        job = self._job(count)
        return {action: self._act(action, job) for action in self.workload.actions}

    def _job(self, count: int) -> dict[str, object]:
        workload, client, stage = self.workload, self.client, self.stage
        if workload.server == "replay":
            destination = REPLAY_TOPIC
        else:
            destination = (
                stage.request_queue if "request" in workload.actions else f"q{uuid4().hex[:9]}"
            )
        query = "&".join(client.url_options + workload.url_options)
        text, repeats = make_text(workload, stage.seed)
        return {
            "url": stage.url(workload, client.protocol) + (query and f"?{query}"),
            "ca": stage.certificates / "ca.pem" if workload.tls else "",
            "destination": destination,
            "count": count,
            "consumers": client.consumers,
            "text": text,
            "repeats": repeats,
            "entries": workload.entries,
            "properties": workload.properties,
            "compress": int(workload.compress),
            "batch": workload.batch,
        }

    def _act(self, action: str, job: dict[str, object]) -> Sample:
        count = job["count"]
        expected = self.workload.checksum(action, count)
        if action == "startup":
            began = time.perf_counter()
            with Process(driver_command(self.client)) as fresh:
                result = self._exchange(fresh, "drain", job)
            result["seconds"] = result["finished"] - began
        elif action == "replay":
            result = self._exchange(self._process, self.client.replay, job)
            events = self.client.replay == "replay_events"
            expected = self.stage.replay.checksum(count, events=events)
        else:
            result = self._exchange(self._process, action, job)
        if result["checksum"] != expected:
            raise Failed(f"{action} of {count} gave checksum {result['checksum']}, not {expected}")

        kept = ("seconds", "memory", "p50", "p99", "compiling")
        sample = {name: result[name] for name in kept if name in result}
        if action != "startup":
            sample |= {
                "count": count,
                "rate": count / result["seconds"],
                "cpu": result["cpu"] / count,
            }
        return sample

    def _exchange(self, process: Process, action: str, job: dict[str, object]) -> Sample:
        replaying = self.workload.server == "replay"
        process.tell(action=action, **job)
        process.expect("ready")
        if replaying:
            self.stage.replay.load(self.client.destinations)
        process.tell(go=1)
        process.expect("started")
        if replaying:
            self.stage.replay.play(job["count"])
        result = process.read_numbers() | {"finished": time.perf_counter()}
        process.expect("idle")
        return {"memory": peak_memory(process.pid)} | result


def measure(
    workload: Workload, names: list[str], stage: Stage, seconds: float, rounds: int
) -> dict:
    """Tuned Java's optimized acks now and then stall a drain. Then everyone starts again."""
    for _ in range(ATTEMPTS):
        results = _measure_once(workload, names, stage, seconds, rounds)
        if not any(results.get(name, {}).get("error") == "hung" for name in MAY_STALL):
            break
    return results


def _measure_once(
    workload: Workload, names: list[str], stage: Stage, seconds: float, rounds: int
) -> dict:
    """Each client's samples by action, or under `error` why it has none."""
    results: dict[str, dict] = {}
    contestants: dict[str, Contestant] = {}
    getattr(stage, workload.server)  # a server that fails to start is no client's fault
    with ExitStack() as processes:
        for turn, name in enumerate(names * (rounds + 1)):
            try:
                if turn < len(names):
                    process = processes.enter_context(Process(driver_command(CLIENTS[name])))
                    contestants[name] = Contestant(name, workload, stage, process)
                    contestants[name].warm_up(seconds)
                    results[name] = contestants[name].samples
                elif "error" not in results[name]:
                    contestants[name].take_turn()
            except Failed as failure:
                print(f"{name}: {failure}", file=sys.stderr)
                results[name] = {"error": str(failure)}
    return results


def typical(samples: list[Sample], metric: str) -> float | None:
    """The median of a time or rate; the worst of a memory figure."""
    values = [sample[metric] for sample in samples if metric in sample]
    summary = max if metric in ("memory", "growth", "copies") else median
    return summary(values) if values else None
