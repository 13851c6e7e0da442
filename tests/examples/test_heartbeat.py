import signal
import socket

import pytest

import amqfast
from amqfast.examples.heartbeat import CHANNEL
from tests.support import java
from tests.support.commands import run, start


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_it_beats_only_while_someone_listens(request, kind):
    broker = request.getfixturevalue(kind)
    with start("amqfast-heartbeat", "--interval", 0.05, url=broker) as heart:
        assert "Nobody listens" in heart.stdout.until()
        for _ in range(2):
            with java.connect(broker.url) as listener:
                session = listener.createSession(False, 1)
                consumer = session.createConsumer(session.createTopic(CHANNEL.name))
                assert [consumer.receive(20_000).getText() for _ in range(2)] == ["Alive"] * 2
            heart.stdout.until("Nobody listens")
        assert heart.stop(signal.SIGINT) == 0
        assert "Nobody listens" in heart.stdout.seen[-1]
        assert heart.stderr.seen == []


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_it_beats_for_a_listener_who_was_there_first(request, kind):
    broker = request.getfixturevalue(kind)
    with amqfast.connect(broker.url) as conn:
        consumer = conn.session().consumer(CHANNEL)
        with start("amqfast-heartbeat", url=broker) as heart:
            assert consumer.receive(30).body == "Alive"
            assert heart.stdout.until() == "Alive"
            assert heart.stop(signal.SIGTERM) == 0
            assert heart.stderr.seen == []


def test_no_broker_is_one_line():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        (line,) = run("amqfast-heartbeat", url=address, code=1).stderr.splitlines()
    assert address in line


def test_a_bad_interval_is_refused():
    assert "positive" in run("amqfast-heartbeat", "--interval", 0, code=2).stderr
