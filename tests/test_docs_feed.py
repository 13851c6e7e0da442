"""The program of docs/jobs/feed.md runs until it is stopped, so it has a test of its own."""

import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.support.commands import Running, environment, run
from tests.support.messages import numbers
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

PAGE = Path(__file__).parents[1] / "docs" / "jobs" / "feed.md"


def test_the_feed_survives_a_stop_and_a_cut(broker, name, tmp_path):
    program = re.search(r"```py\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)[1]
    program = program.replace("feed-archiver", name).replace("topic://feed", f"topic://{name}")

    def feed():
        return Running(
            subprocess.Popen(
                [sys.executable, "-c", program],
                cwd=tmp_path,
                env=environment({"AMQFAST_URL": proxy.url}),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )

    def publish(start):
        lines = "\n".join(numbers(start, start + 700))
        run("amqfast", "send", f"topic://{name}", "--bytes", url=broker, input=lines)

    def stored():
        with closing(sqlite3.connect(tmp_path / "feed.db", timeout=30)) as db:
            return [body for (body,) in db.execute("SELECT body FROM feed")]

    with Proxy(broker.url) as proxy:
        with feed() as first:
            first.stderr.until("subscribed")
            publish(0)
            assert first.stop(signal.SIGTERM) == 0
        publish(700)
        with feed() as second:
            second.stderr.until("subscribed")
            proxy.cut()
            publish(1400)
            eventually(lambda: len(stored()) >= 2100)
    assert sorted(stored(), key=int) == [body.encode() for body in numbers(2100)]
