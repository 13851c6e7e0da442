import signal
import subprocess
import sys

import pytest

import amqfast
from amqfast import java
from tests.support.commands import command_line, environment, run, start
from tests.support.messages import bodies_in, dead_letter_queue, fail, fill, left_in, numbers
from tests.support.waiting import eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's pipes and limits")


def test_count_leaves_the_rest_unmarked(broker, name):
    fill(broker, name, numbers(10))
    assert run("amqfast", "receive", name, "--count", 3, url=broker).lines == numbers(3)
    rest = [(message.body, message.redelivered) for message in left_in(broker, name)]
    assert rest == [(body, False) for body in numbers(3, 10)]


def test_timeout_ends_it(classic, name):
    fill(classic, name, ["\x1b[2J[red]\n", b"\xff", {"a": 1}])
    result = run("amqfast", "receive", name, "--timeout", 1, "--count", 4, url=classic, code=6)
    assert result.lines == [r"\x1b[2J[red]\n", r"b'\xff'", "{'a': 1}"]
    assert "only 3 of 4 messages" in result.stderr
    assert left_in(classic, name) == []


def test_what_cannot_be_written_stays(classic, name):
    fill(classic, name, [bytes(range(256)), {"a": 1}, "é\n", java.Serialized(b"x")])
    result = run("amqfast", "receive", name, "--raw", "--count", 3, url=classic, code=6)
    assert result.output == bytes(range(256)) + "é\nx".encode()
    assert bodies_in(classic, name) == [{"a": 1}]


@linux_only
def test_head_takes_only_what_it_shows(broker, name):
    fill(broker, name, numbers(300))
    with subprocess.Popen(
        command_line("amqfast", "receive", name, url=broker),
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as receiver:
        with subprocess.Popen(
            ["head", "-3"], stdin=receiver.stdout, stdout=subprocess.PIPE
        ) as head:
            receiver.stdout.close()
            assert head.stdout.read().decode().split() == numbers(3)
        assert (receiver.stderr.read(), receiver.wait()) == (b"", 141)
    assert bodies_in(broker, name) == numbers(3, 300)


@linux_only
def test_a_full_disk_loses_nothing(classic, name, tmp_path):
    bodies = [f"{number:099}" for number in range(50)]
    fill(classic, name, bodies)
    command = ["prlimit", "--fsize=1050", *command_line("amqfast", "receive", name, url=classic)]
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            command,
            env=environment({"PYTHONDONTWRITEBYTECODE": "1"}),
            stdout=out,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert (tmp_path / "out").read_text().split("\n")[:-1] == bodies[:10]
    assert bodies_in(classic, name) == bodies[10:]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_it_follows_until_it_is_stopped(classic, name, stop, code):
    with start("amqfast", "receive", name, "--json", url=classic) as receiver:
        for body in ("first", "second"):
            fill(classic, name, [body])
            receiver.stdout.until(f'"body": "{body}"')
        with amqfast.connect(classic.url) as conn:
            eventually(lambda: conn.management().message_count(name) == 0)
        assert receiver.stop(stop) == code
        assert receiver.stderr.seen == []


def test_durable_subscription(broker, name):
    receive = ["amqfast", "receive", f"topic://{name}", "--durable", "d", "--client-id", name]
    with start(*receive, url=broker) as first:
        while "ready" not in first.stdout.seen:
            assert first.process.poll() is None
            fill(broker, f"topic://{name}", ["ready"], ttl=0)
        first.stop(signal.SIGTERM)
    fill(broker, f"topic://{name}", ["backlog"])
    with start(*receive, url=broker) as second:
        assert second.stdout.until("backlog")


def test_a_dead_letter_keeps_its_origin(broker, name):
    fail(broker, name, ["a"], "no", type=name)
    only = ["--selector", f"JMSType = '{name}'", "--count", 1]
    result = run("amqfast", "receive", dead_letter_queue(broker.kind), *only, "--json", url=broker)
    assert result.records[0]["original_destination"] == f"queue://{name}"
