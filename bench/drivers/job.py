"""A driver's side of its exchange with the harness.

Lines of tab-separated `name=value` fields go over standard input and output:

    driver:  idle
    harness: action=drain  url=...  count=...
    driver:  ready                                 it has connected
    harness: go=1                                  the other party is prepared
    driver:  started                               the clocks run; a replay begins now
    driver:  seconds=...  cpu=...  checksum=...
    driver:  idle                                  it has disconnected

This module imports next to nothing, since a driver's start-up time and memory are measured.
"""

import sys
import time


def format_fields(fields):
    return "\t".join(f"{name}={value}" for name, value in fields.items())


def parse_fields(line):
    return dict(field.split("=", 1) for field in line.rstrip("\r\n").split("\t"))


class Job:
    """One run. The harness's fields are its attributes."""

    def __init__(self, line):
        for name, value in parse_fields(line).items():
            setattr(self, name, int(value) if value.isdigit() else value)
        self.host, port = self.url.partition("://")[2].partition("?")[0].split(":")
        self.port = int(port)

    def body(self):
        text = self.text * self.repeats
        return {f"k{i}": text for i in range(self.entries)} or text

    def fixed_properties(self):
        """All of a message's properties but `seq`, its number."""
        return {f"p{i}": f"value-{i}" for i in range(self.properties - 1)}

    def batches(self):
        return (range(first, first + self.batch) for first in range(0, self.count, self.batch))

    def start(self, cpu_clock=time.process_time):
        print("ready", flush=True)
        sys.stdin.readline()
        self._cpu_clock = cpu_clock
        self._start = time.perf_counter(), cpu_clock()
        print("started", flush=True)

    def elapsed(self):
        return {
            "seconds": time.perf_counter() - self._start[0],
            "cpu": self._cpu_clock() - self._start[1],
        }

    def stop(self, checksum=0, **measured):
        self.report(checksum, self.elapsed() | measured)

    def report(self, checksum, measured):
        print(format_fields(measured | {"checksum": checksum}), flush=True)

    def round_trips(self):
        """Time each pass of a loop that calls `add` with the length of its reply."""
        lengths, times = [], []
        self.start()
        for _ in range(self.count):
            before = time.perf_counter()
            yield lengths.append
            times.append(time.perf_counter() - before)
        times.sort()
        self.stop(sum(lengths), p50=times[self.count // 2], p99=times[self.count * 99 // 100])


class Tally:
    """Adds up the weights that a listener reports, and calls `finish` after the last."""

    def __init__(self, count, finish):
        self.left, self.finish, self.total = count, finish, 0

    def add(self, weight):
        self.total += weight
        self.left -= 1
        if not self.left:
            self.finish(self.total)


def serve(run):
    """Call `run(job)` for each job, until the harness hangs up."""
    sys.stdin.reconfigure(encoding="utf-8")
    print("idle", flush=True)
    while line := sys.stdin.readline():
        run(Job(line))
        print("idle", flush=True)
