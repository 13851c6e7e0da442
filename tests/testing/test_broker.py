import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from amqfast.testing import JDBC, Broker, BrokerUnavailable, Rule, User
from tests.support.waiting import eventually
from tests.testing import jms


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fixture", "kind", "version"),
    [
        ("classic", "classic", "6.3.3"),
        ("classic5", "classic", "5.19.1"),
        ("artemis", "artemis", "2.40.0"),
        ("artemis_newest", "artemis", "2.58.0"),
    ],
)
def test_shared_brokers_are_the_intended_ones_on_one_loopback_port(
    request, name, fixture, kind, version
):
    broker = request.getfixturevalue(fixture)
    jms.send(broker.url, name, "hello")
    assert jms.receive(broker.url, name) == "hello"
    assert (broker.kind, broker.version) == (kind, version)
    sockets = psutil.Process(broker.pid).net_connections()
    assert {tuple(each.laddr) for each in sockets} == {("127.0.0.1", broker.port)}


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_port_and_store_outlast_stop_and_kill(kind):
    with Broker(kind) as broker:
        url = broker.url
        for end in (broker.stop, broker.kill):
            jms.send(url, "kept", end.__name__)
            pid = broker.pid
            end()
            assert broker.pid is None
            assert is_gone(pid)
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.1", broker.port))
            broker.start()
        assert [jms.receive(url, "kept") for _ in range(2)] == ["stop", "kill"]
        directory = broker.log.parent
    assert broker.pid is None
    assert not directory.exists()
    with pytest.raises(BrokerUnavailable, match="closed"):
        broker.start()


def test_a_given_data_directory_is_kept_for_another_broker(tmp_path):
    data = tmp_path / "my störe"
    with Broker(data_dir=data) as first:
        jms.send(first.url, "kept", "hello")
    with Broker(data_dir=data, port=first.port) as second:
        assert jms.receive(first.url, "kept") == "hello"
        second.kill()
        assert second.wait() != 0


def test_outlives_the_thread_that_started_it():
    broker = Broker()
    starter = threading.Thread(target=broker.start)
    starter.start()
    starter.join()
    pid = broker.pid
    with broker:
        jms.send(broker.url, "queue", "hello")
        assert broker.pid == pid


PARENT = """
import os, sys
from amqfast.testing import Broker

broker = Broker().start()
if hasattr(os, "fork"):
    if os.fork() == 0:
        sys.exit()  # runs the parent's exit handlers
    os.wait()
    if os.fork() == 0:
        sys.stdin.read()  # keeps the parent's pipes open
        os._exit(0)
print(broker.pid, broker.log, sep="\\n", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("ending", ["killed", "exits"])
def test_dies_with_its_parent_and_not_with_a_forked_child(ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PARENT], text=True, **pipes) as parent:
        pid, log = int(parent.stdout.readline()), Path(parent.stdout.readline().strip())
        assert log.exists()
        assert not is_gone(pid)
        helpers = [each.pid for each in psutil.Process(parent.pid).children()]
        parent.kill() if ending == "killed" else parent.stdin.close()
        eventually(lambda: is_gone(pid) and not log.parent.exists())
    eventually(lambda: all(map(is_gone, helpers)))


def test_a_broker_that_crashed_can_be_started_again():
    with Broker() as broker:
        os.kill(broker.pid, signal.SIGTERM)
        eventually(lambda: broker.pid is None)
        jms.send(broker.start().url, "queue", "hello")


@pytest.mark.parametrize(
    "options",
    [{"kind": "classic"}, {"kind": "artemis"}, {"kind": "artemis", "version": "2.58.0"}],
    ids=str,
)
def test_a_failed_start_shows_the_cause_and_leaves_nothing(options):
    broker = Broker(**options, attributes={"noSuchSetting": 1})
    with pytest.raises(BrokerUnavailable, match=r"(?s)exited with status.*noSuchSetting"), broker:
        pass
    assert not broker.log.parent.exists()


def test_a_slow_start_is_given_up():
    broker = Broker(timeout=0)
    with pytest.raises(BrokerUnavailable, match="not ready after 0 s"):
        broker.start()
    assert broker.pid is None
    broker.close()


def test_a_port_in_use_is_named(classic):
    with pytest.raises(BrokerUnavailable, match=f"127.0.0.1:{classic.port}"):
        Broker(port=classic.port)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"kind": "rabbit"}, "'classic' or 'artemis'"),
        ({"version": "../6"}, "a release such as"),
        ({"version": "6.3.3", "home": "."}, "not both"),
        ({"advisories": "some"}, "advisories must be"),
        ({"protocols": "stomp"}, "protocols must be a list"),
        ({"rules": [Rule(">")]}, "rules need users"),
        ({"properties": {"name": "x"}}, "are Artemis's"),
        ({"store": JDBC("postgres://db")}, "jdbc:postgresql:"),
        ({"kind": "artemis", "store": JDBC()}, "Classic only"),
    ],
)
def test_impossible_options_are_refused_at_once(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        Broker(**options)


def test_no_repr_shows_a_password():
    broker = Broker(users=[User("ann", "secret")], store=JDBC("jdbc:h2:secret", "ann", "secret"))
    assert "secret" not in repr([broker, broker.users, broker.store])
    broker.close()
