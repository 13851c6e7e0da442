import socket
import threading

import psutil
import pytest

from tests.support.proxy import Proxy
from tests.support.waiting import eventually


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        yield listener


def url_of(listener):
    return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def proxy(server):
    with Proxy(url_of(server)) as proxy:
        yield proxy


def link(proxy, listener):
    client = socket.create_connection(("127.0.0.1", proxy.port), timeout=20)
    broker = listener.accept()[0]
    broker.settimeout(20)
    assert passes(client, broker)
    return client, broker


def passes(source, sink):
    source.sendall(b"ping")
    return sink.recv(4) == b"ping"


def rest(end):
    with end, end.makefile("rb") as stream:
        return stream.read()


def test_cut_closes_both_ends(proxy, server):
    client, broker = link(proxy, server)
    assert passes(broker, client)
    proxy.cut()
    assert (rest(client), rest(broker), proxy.links) == (b"", b"", 0)


def test_a_ghost_stays_until_the_broker_closes_it(proxy, server):
    client, broker = link(proxy, server)
    proxy.cut_client()
    assert rest(client) == b""
    broker.sendall(bytes(10_000_000))
    assert proxy.links == 1
    broker.close()
    eventually(lambda: proxy.links == 0)


def test_cut_after_forwards_exactly_that_much(proxy, server):
    client, broker = link(proxy, server)
    proxy.cut_after(6, "down")
    assert passes(broker, client)
    broker.sendall(b"abcdef")
    assert (rest(client), rest(broker)) == (b"ab", b"")


def test_what_is_held_arrives_on_resuming(proxy, server):
    client, broker = link(proxy, server)
    proxy.hold("down")
    with broker:
        broker.sendall(b"late")
        assert passes(client, broker)
    assert proxy.forwarded == {"up": 8, "down": 0}
    proxy.resume()
    assert rest(client) == b"late"


def test_what_falls_into_the_black_hole_is_lost_with_the_link(proxy, server):
    client, broker = link(proxy, server)
    proxy.silence()
    with client:
        client.sendall(b"lost")
        proxy.cut()
    assert rest(broker) == b""


def test_refuse_resume_and_retarget(proxy):
    proxy.refuse()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", proxy.port))
    with socket.create_server(("127.0.0.1", 0)) as other:
        proxy.retarget(url_of(other))
        proxy.resume()
        client, broker = link(proxy, other)
    client.close()
    assert rest(broker) == b""
    assert rest(socket.create_connection(("127.0.0.1", proxy.port))) == b""


def test_closing_leaves_no_thread_and_no_socket(server):
    threads = set(threading.enumerate())
    with Proxy(url_of(server)) as proxy:
        client, broker = link(proxy, server)
        proxy.cut_client()
    assert (rest(client), rest(broker)) == (b"", b"")
    assert set(threading.enumerate()) <= threads
    assert proxy.port not in {each.laddr.port for each in psutil.Process().net_connections()}
