import asyncio
import os
import re
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import pytest
from rich.cells import cell_len

import amqfast
from amqfast.cli._monitor import Monitor
from amqfast.cli.top.app import Top
from amqfast.cli.top.table import fitted, short_number
from amqfast.cli.top.views import TABS
from tests.support.commands import command_line, environment, run
from tests.support.proxy import Proxy

both_kinds = pytest.mark.parametrize("broker", ["classic", "artemis"], indirect=True)


@pytest.fixture
def name(name):
    """Short enough for 80 columns."""
    return name[-8:]


class Screen:
    def __init__(self, pilot):
        self.pilot = pilot
        self.press = pilot.press

    @property
    def text(self):
        strips = self.pilot.app.screen._compositor.render_strips()
        return "\n".join(" ".join(strip.text.split()) for strip in strips)

    async def shows(self, pattern):
        deadline = time.monotonic() + 30
        while not re.search(pattern, self.text):
            assert time.monotonic() < deadline, f"no {pattern!r} in\n{self.text}"
            await asyncio.sleep(0.02)


@asynccontextmanager
async def top(broker, words=""):
    with amqfast.connect(broker.url) as conn, Monitor(conn, 0.1) as monitor:
        app = Top(monitor, "destination", TABS["destination"]._replace(filter=words), 0.1)
        async with app.run_test(size=(80, 24)) as pilot:
            yield Screen(pilot)


@both_kinds
def test_sorts_filters_and_drills_down(broker, name):
    async def look():
        async with top(broker, name) as screen:
            await screen.shows(rf"\n{name}.b queue 0 1 3 .*\n{name}.a queue 1 0 0 ")
            await screen.press("r")
            await screen.shows(rf"▲DEPTH.*\n{name}.a .*\n{name}.b ")
            await screen.press("enter")
            await screen.shows(
                rf"queue://{name}.a 1 row\n.*\n{name} \S+ 127.0.0.1:\d+ consumer n > 1"
            )
            await screen.press("enter")
            await screen.shows(r"consumer n > 1\n.*temp-queue owner -\n.*queue producer")
            await screen.press("escape", "escape", "2", "slash", *name[:6], "enter")
            await screen.shows(rf"1 row with {name[:6]}\n.*\n{name} \S+ 127.0.0.1:\d+ 1 1 1\n")
            conn.close()
            await screen.shows("Nothing matches")
            await screen.press("escape", "4")
            await screen.shows(r"HOST.*\n127.0.0.1 ")

    with amqfast.connect(broker.url, client_id=name) as conn:
        session = conn.session()
        session.consumer(f"{name}.a", selector="n > 1")
        producer = session.producer(f"{name}.b")
        for body in "abc":
            producer.send(body)
        session.temporary_queue()
        asyncio.run(look())


def test_trouble_and_names_that_look_like_markup(classic, name):
    odd = f"{name}[/][b]\x1b[2J"

    async def look():
        async with top(classic, name) as screen:
            session.producer(odd).send_many(["a", "b"])
            with session.consumer(odd, redelivery=amqfast.RedeliveryPolicy(0)) as consumer:
                for _ in "ab":
                    consumer.receive(20).reject()
            shown = re.escape(odd.replace("\x1b", "\\x1b"))
            await screen.shows(rf"\n{shown} queue .* 2\n(?s:.*)MessageDeadLettered 2x {shown}")
            await screen.press("enter")
            await screen.shows(f"Destinations > queue://{shown}")

    with amqfast.connect(classic.url, client_id=odd) as conn:
        session = conn.session("individual")
        asyncio.run(look())


def test_the_cursor_follows_its_row_and_a_pause_holds_the_picture(classic, name):
    async def look():
        async with top(classic, name) as screen:
            await screen.shows("40 rows")
            await screen.press("end", "up")
            await screen.shows(rf"{name}.39")
            session.producer(f"{name}.38").send("to the top")
            await screen.shows(rf"TROUBLE\n{name}.38 queue 0 2 1 ")
            await screen.press("p")
            await screen.shows("PAUSED")
            session.producer(f"{name}.38")
            await screen.press("enter")
            await screen.shows(f"queue://{name}.38 2 rows")
            await screen.press("p")
            await screen.shows(f"queue://{name}.38 3 rows")

    with amqfast.connect(classic.url) as conn:
        session = conn.session()
        for index in range(40):
            session.producer(f"{name}.{index:02}")
        asyncio.run(look())


@both_kinds
def test_keeps_the_last_picture_through_a_reconnect(broker, name):
    async def look():
        async with top(proxy, name) as screen:
            await screen.shows(rf"LIVE(?s:.*)\n{name} queue 1 ")
            proxy.refuse()
            proxy.cut()
            await screen.shows(rf"STALE(?s:.*)\n{name} queue 1 0 - ")
            consumer.close()
            proxy.resume()
            await screen.shows(rf"LIVE(?s:.*)\n{name} queue 0 0 0 ")

    with Proxy(broker.url) as proxy, amqfast.connect(broker.url) as conn:
        consumer = conn.session().consumer(name)
        asyncio.run(look())


@both_kinds
def test_without_a_terminal_it_prints_once(broker, name):
    with amqfast.connect(broker.url, client_id=name) as conn:
        for _ in range(3):
            conn.session().temporary_queue()
        options = ("top", "--by", "client", "--filter", name)
        (record,) = run("amqfast", *options, "--json", url=broker).records
        table = run("amqfast", *options, url=broker).lines
    assert (record["client_id"], record["temporaries"]) == (name, 3)
    assert table[1].split()[::5] == [name, "3"]


def test_an_unknown_column_is_refused_with_the_known_ones(classic):
    assert "depth" in run("amqfast", "top", "--sort", "size", url=classic, code=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_on_a_terminal_it_draws_and_quits(classic):
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = environment({"TERM": "xterm", "COLUMNS": "80", "LINES": "24"})
    with (
        open(ours, "r+b", buffering=0) as terminal,
        subprocess.Popen(
            command_line("amqfast", "top", url=classic), env=env, **streams
        ) as process,
    ):
        os.close(theirs)
        try:
            drawn = b""
            while b"Recent trouble" not in drawn:
                drawn += terminal.read(65536)
            terminal.write(b"q")
            while b"\x1b[?1049l" not in drawn:  # back from the alternate screen
                drawn += terminal.read(65536)
            assert process.wait(30) == 0
        finally:
            process.kill()


@pytest.mark.parametrize("text", ["a", "x" * 5000, "注文" * 20, "\x1b\n" * 9, "é😀" * 11])
@pytest.mark.parametrize("width", [9, 10, 23])
def test_a_cell_has_exactly_its_width(text, width):
    cell = fitted(text, width)
    assert cell_len(cell) == width
    assert cell.isprintable()


def test_numbers_are_exact_where_they_fit():
    shown = [short_number(value, 6) for value in (0.25, 99_999, 1_234_567, 7e12)]
    assert shown == ["0.2", "99,999", "1,235k", "7,000G"]
