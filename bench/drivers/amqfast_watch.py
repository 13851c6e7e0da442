"""`amqfast watch --json` into a pipe. The CPU and memory reported are the command's."""

import json
import subprocess
import sys

import psutil

from bench.drivers.job import serve
from bench.processes import peak_memory

COMMAND = [sys.executable, "-m", "amqfast", "watch", "--json", "--url"]


def weigh(line):
    event = json.loads(line)
    destination = event.get("destination")
    return len(destination.partition("://")[2] if destination else event["client_id"])


def run(job):
    with subprocess.Popen([*COMMAND, job.url], stdout=subprocess.PIPE) as watch:
        try:
            while json.loads(watch.stdout.readline())["event"] != "Synced":
                pass
            process = psutil.Process(watch.pid)
            chunks, left = [], job.count
            job.start(cpu_clock=lambda: sum(process.cpu_times()[:2]))
            while left > 0 and (chunk := watch.stdout.read1(1 << 20)):
                chunks.append(chunk)
                left -= chunk.count(b"\n")
            measured = job.elapsed() | {"memory": peak_memory(watch.pid)}
        finally:
            watch.terminate()
    job.report(sum(map(weigh, b"".join(chunks).splitlines())), measured)


if __name__ == "__main__":
    serve(run)
