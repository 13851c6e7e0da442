import json
import signal
import socket
import subprocess

import pytest

import amqfast
from tests.support.commands import command_line, environment, run, start
from tests.support.proxy import Proxy

both_kinds = pytest.mark.parametrize("broker", ["classic", "artemis"], indirect=True)


@both_kinds
def test_each_json_line_leaves_at_once(broker, name):
    with (
        start("amqfast", "watch", name, "--kind", "consumer", "--json", url=broker) as watch,
        amqfast.connect(broker.url, client_id=name) as conn,
    ):
        watch.stdout.until("Synced")
        session = conn.session()
        session.consumer(f"{name}_other").close()
        consumer = session.consumer(name)
        started = json.loads(watch.stdout.until())
        consumer.close()
        stopped = json.loads(watch.stdout.until())
        assert watch.stop(signal.SIGINT) == 130
    assert (started["event"], stopped["event"]) == ("ConsumerStarted", "ConsumerStopped")
    for event in (started, stopped):
        assert (event["destination"], event["client_id"]) == (f"queue://{name}", name)
    assert watch.stderr.seen == []


@both_kinds
def test_once_prints_what_exists_with_names_as_text(broker, name):
    with amqfast.connect(broker.url, client_id=f"{name} user=root\x1b[2J\n[red]") as conn:
        conn.session().consumer(f"{name}.a")
        conn.session().consumer(f"topic://{name}")
        places = (f"{name}.>", f"topic://{name}")
        result = run("amqfast", "watch", *places, "-k", "consumer-started", "--once", url=broker)
    assert sorted(line.split()[1:3] for line in result.lines) == [
        ["ConsumerStarted", f"queue://{name}.a"],
        ["ConsumerStarted", f"topic://{name}"],
    ]
    assert f'client="{name} user=root\\x1b[2J\\n[red]"' in result.stdout
    assert "\x1b" not in result.stdout


def test_no_replay_for_a_while_in_colour(classic):
    options = ("--no-replay", "--for", 0.5, "-k", "Connections")
    result = run(
        "amqfast", "watch", *options, url=classic, env={"FORCE_COLOR": "1", "NO_COLOR": ""}
    )
    assert "\x1b[36mSynced" in result.stdout
    assert "replayed" not in result.stdout


def test_a_lost_link_is_a_gap_and_a_replay(classic):
    with Proxy(classic.url) as proxy, start("amqfast", "watch", url=proxy) as watch:
        watch.stdout.until("Synced")
        proxy.cut()
        for wanted in ("Gap", "ConnectionOpened", "Synced"):
            watch.stdout.until(wanted)
        assert watch.stop(signal.SIGTERM) == 143


def test_a_closed_pipe_ends_it_quietly(classic):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": environment()}
    with subprocess.Popen(command_line("amqfast", "watch", url=classic), **pipes) as watch:
        watch.stdout.readline()
        watch.stdout.close()
        amqfast.connect(classic.url).close()
        assert (watch.stderr.read(), watch.wait()) == (b"", 141)


def test_no_broker_is_one_line():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = run("amqfast", "watch", "--timeout", 1, url=url, code=3)
    assert result.stderr.count("\n") == 1
    assert "can't connect" in result.stderr


def test_a_misspelt_kind_gets_a_suggestion(classic):
    result = run("amqfast", "watch", "-k", "consumer,SlowConsumr", url=classic, code=2)
    assert "did you mean SlowConsumer?" in result.stderr


def test_a_kind_that_would_never_come_is_an_error(artemis):
    result = run("amqfast", "watch", "-k", "DestinationFull", url=artemis, code=5)
    assert "DestinationFull" in result.stderr
