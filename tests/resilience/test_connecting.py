"""The first connect succeeds, or says in time what is wrong."""

import socket
import threading

import psutil
import pytest

import amqfast
from amqfast._core import sockets
from tests.resilience.helpers import takes
from tests.support.waiting import eventually


def test_a_closed_port(connect, closed_port):
    with takes(0, 5), pytest.raises(amqfast.ConnectError, match=f"{closed_port}: .*refused"):
        connect(closed_port)


@pytest.mark.parametrize(("scheme", "hint"), [("tcp", "expect TLS"), ("ssl", "without TLS")])
def test_a_silent_port(impostor, connect, scheme, hint):
    port = impostor().port
    with takes(0.5, 5), pytest.raises(amqfast.ConnectError, match=f":{port}: it stayed .*{hint}"):
        connect(f"{scheme}://127.0.0.1:{port}", timeout=0.6)


@pytest.mark.parametrize(
    ("reply", "hint"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "speaks HTTP"),
        (b"AMQP\0\1\0\0", "speaks AMQP"),
        (b"ERROR\nmessage:no\n\n\0", "speaks STOMP"),
        (b"SSH-2.0-OpenSSH\r\n", "doesn't speak OpenWire"),
    ],
)
def test_another_protocol(impostor, connect, reply, hint):
    port = impostor(reply).port
    with pytest.raises(amqfast.ConnectError, match=f"127.0.0.1:{port}: it {hint}"):
        connect(f"127.0.0.1:{port}")


@pytest.mark.parametrize("url", ["amqp://127.0.0.1", "stomp+ssl://127.0.0.1"])
def test_another_protocols_url_is_refused(connect, url):
    with pytest.raises(amqfast.InvalidURL, match="OpenWire"):
        connect(url)


def test_an_unknown_option_is_named(connect, closed_port):
    with pytest.raises(amqfast.InvalidURL, match="randomise"):
        connect(f"failover:(tcp://{closed_port})?randomise=true")


@pytest.fixture
def name_server(monkeypatch):
    """Stands in for the system's, so that no query leaves the machine."""
    look_up, released = sockets.look_up, threading.Event()

    def stand_in(endpoint, flags=0):
        if flags:
            return look_up(endpoint, flags)
        if endpoint.host == "slow.invalid":
            released.wait()
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(sockets, "look_up", stand_in)
    yield
    released.set()


def test_an_unknown_host(connect, name_server):
    with pytest.raises(amqfast.ConnectError, match=r"gone\.invalid:61616: .*can't be resolved"):
        connect("gone.invalid")


def test_failover_gets_past_dead_addresses(connect, name_server, classic, closed_port):
    dead = f"tcp://slow.invalid?connectionTimeout=100,tcp://{closed_port}"
    assert connect(f"failover:({dead},{classic.url})?randomize=false").url == classic.url


def test_failover_waits_for_a_broker_that_comes_up(connect, classic_proxy):
    classic_proxy.refuse()
    threading.Timer(0.1, classic_proxy.resume).start()
    assert connect(f"failover:({classic_proxy.url})").state == "connected"


def test_the_environment_gives_the_url(connect, classic, monkeypatch):
    monkeypatch.setenv("AMQFAST_URL", f" NIO://LocalHost:{classic.port} ")
    assert connect(None).url == f"tcp://localhost:{classic.port}"


def test_a_taken_client_id_leaves_no_socket(connect, broker, proxy, name):
    holder = connect(broker, client_id=name)
    with pytest.raises(amqfast.ClientIdInUse, match=name):
        connect(f"failover:({proxy.url})", client_id=name)
    connections = psutil.Process().net_connections()
    assert not [each for each in connections if each.raddr and each.raddr.port == proxy.port]
    assert proxy.accepted == 1
    assert holder.ping() > 0


def test_socket_options(connect, classic, monkeypatch):
    made, prepare = [], sockets.prepare
    monkeypatch.setattr(sockets, "prepare", lambda *given: made.append(prepare(*given)) or made[-1])
    connect(classic)
    connect(f"{classic.url}?tcpNoDelay=false&keepAlive=true&socketBufferSize=8192")
    options = [(socket.IPPROTO_TCP, socket.TCP_NODELAY), (socket.SOL_SOCKET, socket.SO_KEEPALIVE)]
    found = [[bool(each.getsockopt(*option)) for option in options] for each in made]
    assert found == [[True, False], [False, True]]
    assert made[1].getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) in (8192, 16384)


def test_states_counters_and_log(connect, classic_proxy, caplog):
    states = []
    connection = connect(classic_proxy, on_state=states.append)
    classic_proxy.cut()
    eventually(lambda: len(states) == 3)
    connection.close()
    eventually(lambda: states == ["connected", "reconnecting", "connected", "closed"])
    assert connection.stats.reconnects == 1
    assert f"lost the link to 127.0.0.1:{classic_proxy.port}" in caplog.text
