"""Persistent messages through link cuts and broker kills: `python -m bench.chaos`.

One connection sends from several threads, singly and in batches, while another consumes. A second
queue is filled in the same way and read only at the end, by a new connection that remembers
nothing, so it shows what the broker really stored. The broker is a shared-store pair: every other
kill finds a standby waiting, and the rest need a restart.
"""

import argparse
import gc
import logging
import random
import sys
import threading
import time
import tracemalloc
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

import amqfast
from amqfast.testing import Cluster
from tests.support.fronts import LoopThread
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

SENDERS = 4
HELD = 5
PATIENCE = 300
INACTIVITY = 6
PADDING = "." * 200
# From the first quarter to the last. Resident memory includes what the allocator keeps for reuse.
ALLOWED_GROWTH = {"in use": 1 << 20, "resident": 16 << 20}
DEAD_LETTERS = {"classic": "ActiveMQ.DLQ", "artemis": "DLQ"}


class Ledger:
    """How often each numbered message of one queue was delivered."""

    def __init__(self, queue, size):
        self.queue = queue
        self.deliveries = bytearray(size)
        self.distinct = self.repeats = self.unflagged = 0
        self.in_doubt = set()
        self._next = 0
        self._lock = threading.Lock()

    def take_numbers(self, count):
        with self._lock:
            first, self._next = self._next, min(self._next + count, len(self.deliveries))
            return range(first, self._next)

    @property
    def share_sent(self):
        return self._next / len(self.deliveries)

    @property
    def lost(self):
        return len(self.deliveries) - self.distinct

    def note(self, message):
        number = int(message.body.rstrip("."))
        if not self.deliveries[number]:
            self.distinct += 1
        elif number not in self.in_doubt:
            self.repeats += 1
            self.unflagged += not message.redelivered
        self.deliveries[number] = 1


class Client:
    """A connection that reaches each node through a proxy of its own."""

    def __init__(self, stack, connect, cluster):
        self.proxies = [stack.enter_context(Proxy(node.url)) for node in cluster.brokers]
        url = f"failover:({','.join(each.url for each in self.proxies)})?maxReconnectDelay=500"
        self.connection = stack.enter_context(
            connect(url, timeout=PATIENCE, inactivity_timeout=INACTIVITY)
        )

    def wait_connected(self):
        self.connection.ping(PATIENCE)

    def cut(self, kind, chance):
        """Break the link, and return once the client has replaced it."""
        self.wait_connected()
        before = self.connection.stats.reconnects
        proxy = next((each for each in self.proxies if each.url == self.connection.url), None)
        if proxy is None:
            return self.cut(kind, chance)
        if kind == "mid-frame":
            proxy.cut_after(chance.randrange(1, 600), chance.choice(["up", "down"]))
        elif kind == "answers lost":
            proxy.hold("down")
            time.sleep(0.02)
            proxy.cut()
            proxy.resume()
        elif kind == "ghost":
            proxy.cut_client()
        else:
            proxy.cut()
        while self.connection.stats.reconnects == before:
            self.wait_connected()  # its pings use up the bytes before a cut
        return None


class Run:
    def __init__(self, stack, options):
        self.options = options
        self.connect = amqfast.connect
        if options.front == "aio":
            loop = LoopThread()
            stack.callback(loop.close)
            self.connect = loop.connect
        self.cluster = stack.enter_context(Cluster(options.kind, shared_store=True))
        self.master = self.cluster.brokers[0]
        self.sender = Client(stack, self.connect, self.cluster)
        self.receiver = Client(stack, self.connect, self.cluster)
        self.live = Ledger("chaos.live", options.messages)
        self.kept = Ledger("chaos.kept", max(options.messages // 5, 1))
        self.allowed = 0.0  # the share that may be sent, so that traffic outlasts the faults
        self.over = False
        self.faults = Counter()
        self.memory = {kind: [] for kind in ALLOWED_GROWTH}

    def send(self, producer, ledger, chance):
        while not self.over:
            if ledger.share_sent > self.allowed:
                time.sleep(0.005)
            elif not (numbers := ledger.take_numbers(chance.choice([1] * 9 + [20]))):
                return
            elif len(numbers) == 1:
                producer.send(f"{numbers[0]}{PADDING}", timeout=PATIENCE)
            else:
                self.send_batch(producer, ledger, numbers)

    def send_batch(self, producer, ledger, numbers):
        """Only Artemis may leave a batch in doubt. It is sent anew, so it may be there twice."""
        try:
            producer.send_many([f"{each}{PADDING}" for each in numbers], timeout=PATIENCE)
        except amqfast.OutcomeUnknown:
            if self.options.kind != "artemis":
                raise
            ledger.in_doubt.update(numbers)
            self.send_batch(producer, ledger, numbers)

    def consume(self):
        """Some messages are always unacknowledged, so that faults cause repeats."""
        held = deque()
        session = self.receiver.connection.session(ack="individual")
        with session.consumer(self.live.queue) as consumer:
            while not self.over or held:
                if message := consumer.receive(0.1):
                    self.live.note(message)
                    held.append(message)
                while len(held) > (HELD if message else 0):
                    held.popleft().ack()

    def kill(self):
        other = next(node for node in self.cluster.brokers if node is not self.master)
        takeover = other.pid is not None
        self.master.kill()
        if takeover:
            self.master = other
        self.master.start()
        if not takeover:
            self.cluster.start()
        self.faults["kill, standby took over" if takeover else "kill, restarted"] += 1

    def disturb(self, workers):
        def reached(share):
            for worker in workers:
                if worker.done():
                    worker.result()
            return self.live.share_sent >= share

        chance = random.Random(self.options.seed)
        plan = ["kill"] * self.options.kills + chance.choices(
            ["both ends", "mid-frame", "answers lost", "ghost"], [3, 3, 3, 1], k=self.options.cuts
        )
        chance.shuffle(plan)
        for step, fault in enumerate(plan, 1):
            self.allowed = (step + 1) / (len(plan) + 2)
            eventually(lambda: reached(self.allowed - 1 / (len(plan) + 2)), PATIENCE)
            if fault == "kill":
                self.kill()
            else:
                chance.choice([self.sender, self.receiver]).cut(fault, chance)
                self.faults[f"cut, {fault}"] += 1
            for _ in range(4 * step // len(plan) - len(self.memory["in use"])):
                self.weigh()
            if step % 20 == 0:
                print(f"{step} faults, {self.live.distinct} received", file=sys.stderr)
        self.allowed = 1.0

    def weigh(self):
        for client in (self.sender, self.receiver):
            client.wait_connected()
        gc.collect()
        self.memory["in use"].append(tracemalloc.get_traced_memory()[0])
        self.memory["resident"].append(psutil.Process().memory_info().rss)

    def go(self):
        tracemalloc.start()  # sees the native code's memory too, except the output buffer
        session = self.sender.connection.session()
        with ThreadPoolExecutor(2 * SENDERS + 1) as pool:
            try:
                senders = [
                    pool.submit(self.send, producer, ledger, random.Random(self.options.seed + n))
                    for ledger in (self.live, self.kept)
                    for producer in [session.producer(ledger.queue)]
                    for n in range(SENDERS)
                ]
                consumer = pool.submit(self.consume)
                self.disturb([*senders, consumer])
                for sender in senders:
                    sender.result()
                self.wait_for_consumer()
            finally:
                self.over = True
            consumer.result()

    def wait_for_consumer(self):
        """Until it has everything, or has had nothing for longer than a ghost lives."""
        seen, since = -1, time.monotonic()
        while self.live.lost and time.monotonic() - since < 5 * INACTIVITY:
            if seen != self.live.distinct:
                seen, since = self.live.distinct, time.monotonic()
            time.sleep(0.1)

    def drain(self, queue):
        with self.connect(self.master.url) as connection:
            consumer = connection.session().consumer(queue)
            while message := consumer.receive(5):
                yield message

    def verdict(self):
        for message in self.drain(self.kept.queue):
            self.kept.note(message)
        for message in self.drain(self.live.queue):
            self.live.note(message)
        dead = sum(1 for _ in self.drain(DEAD_LETTERS[self.options.kind]))
        faults = {
            "lost": self.live.lost + self.kept.lost,
            "stored twice": self.kept.repeats,
            "repeated deliveries without the flag": self.live.unflagged,
            "dead-lettered": dead,
        }
        sent, received = self.sender.connection.stats, self.receiver.connection.stats
        facts = {
            "broker": f"{self.options.kind} {self.master.version}, {self.options.front} front",
            "consumed during the faults": len(self.live.deliveries),
            "read afterwards": len(self.kept.deliveries),
            **dict(sorted(self.faults.items())),
            "reconnects": sent.reconnects + received.reconnects,
            "sends repeated": sent.repeated,
            "in doubt, and sent anew": len(self.live.in_doubt) + len(self.kept.in_doubt),
            "repeated deliveries": self.live.repeats,
        }
        for kind, sizes in self.memory.items():
            facts[f"MiB {kind}, by quarter"] = " ".join(f"{each / 2**20:.1f}" for each in sizes)
            faults[f"growth over the limit, {kind}"] = sizes[-1] - sizes[0] > ALLOWED_GROWTH[kind]
        for name, value in (facts | faults).items():
            print(f"{name:38}{value}")
        return not any(faults.values())


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.chaos", description=__doc__)
    parser.add_argument("--kind", choices=list(DEAD_LETTERS), default="classic")
    parser.add_argument("--front", choices=["blocking", "aio"], default="blocking")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--cuts", type=int, default=200)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if min(options.messages, options.cuts) < 1 or options.kills < 0:
        parser.error("a run needs at least one message and one cut")
    logging.basicConfig(level=logging.ERROR)
    with ExitStack() as stack:
        run = Run(stack, options)
        run.go()
        passed = run.verdict()
    print("passed" if passed else "FAILED")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
