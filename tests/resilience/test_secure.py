"""TLS, logins and limits, on a shared-store pair like Amazon MQ's and on Artemis."""

import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

import amqfast
from amqfast.testing import TLS, Broker, Cluster, User
from tests.resilience.helpers import reconnect, takes
from tests.support.messages import dead_letter_queue
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

LOGIN = {"username": "app", "password": "s3cret"}


@pytest.fixture(scope="module")
def pair(pems):
    with Cluster(
        shared_store=True,
        tls=TLS(pems / "localhost.pem"),
        users=[User(*LOGIN.values())],
        protocols=["stomp", "amqp"],
        policies={"queue://full.>": {"memoryLimit": 100_000, "cursorMemoryHighWaterMark": 1000}},
    ) as cluster:
        yield cluster


@pytest.fixture
def master(pair):
    """The nodes are kept in the order of their roles."""
    return pair.brokers[0]


@pytest.fixture(scope="module")
def mutual(pems):
    tls = TLS(pems / "localhost.pem", client_ca=pems / "ca.pem")
    full = {"full.#": {"max-size-bytes": 100_000, "address-full-policy": "BLOCK"}}
    with Broker("artemis", tls=tls, users=[User(*LOGIN.values())], policies=full) as broker:
        yield broker


@pytest.fixture
def trusted(pems, monkeypatch):
    """The system's trust store holds our authority."""
    monkeypatch.setenv("SSL_CERT_FILE", str(pems / "ca.pem"))


def by_name(broker):
    return broker.tls_url.replace("127.0.0.1", "localhost")


def round_trip(connection, name, body="hello"):
    session = connection.session()
    session.producer(name).send(body)
    return session.consumer(name).receive(20).body == body


def test_large_and_small_messages_over_tls(connect, master, trusted, name):
    connection = connect(by_name(master).replace("ssl", "nio+ssl"), **LOGIN)
    assert round_trip(connection, name)
    assert round_trip(connection, f"{name}.large", bytes(range(256)) * 12_000)


@pytest.mark.parametrize("options", ["", "?verifyHostName=false"])
def test_the_chain_is_always_verified(connect, master, options):
    with pytest.raises(amqfast.ConnectError, match="certificate was not accepted"):
        connect(by_name(master) + options, **LOGIN)


@pytest.mark.parametrize("own_context", [False, True])
def test_the_name_is_verified_unless_the_url_says_not(connect, master, trusted, own_context):
    context = ssl.create_default_context() if own_context else None
    with pytest.raises(amqfast.ConnectError, match=r"not accepted: .*mismatch"):
        connect(master.tls_url, ssl=context, **LOGIN)
    assert connect(f"{master.tls_url}?verifyHostName=false", ssl=context, **LOGIN).ping() > 0


def test_the_name_is_sent_as_sni(impostor, connect):
    server = impostor(b"not TLS at all")
    with pytest.raises(amqfast.ConnectError, match="doesn't speak TLS"):
        connect(f"ssl://localhost:{server.port}")
    assert b"localhost" in server.heard


def test_tls_against_plain_and_plain_against_tls(connect, master, trusted):
    with pytest.raises(amqfast.ConnectError, match=f"{master.port}.*tcp://"):
        connect(master.url.replace("tcp", "ssl"))
    with pytest.raises(amqfast.ConnectError, match="ssl://"):
        connect(master.tls_url.replace("ssl", "tcp"))


@pytest.mark.parametrize("protocol", ["stomp", "amqp"])
def test_the_brokers_other_ports(connect, master, protocol):
    address = master.url_for(protocol).partition("://")[2]
    with takes(0, 5), pytest.raises(amqfast.ConnectError, match=f"{address}: .*OpenWire"):
        connect(address, timeout=0.4)


def test_a_context_is_never_silently_unused(connect, master):
    with pytest.raises(ValueError, match="without TLS"):
        connect(master.url, ssl=ssl.create_default_context())
    with pytest.raises(TypeError, match="SSLContext"):
        connect(master.tls_url, ssl=True)


def test_a_wrong_password_is_not_retried(connect, master, mutual, caplog):
    for broker in (master, mutual):
        with Proxy(broker.url) as proxy, pytest.raises(amqfast.AuthenticationError) as caught:
            connect(f"failover:({proxy.url})", username="app", password="mistyped")
        assert proxy.accepted == 1
        assert "mistyped" not in f"{caught.value} {caplog.text}"


def test_a_client_certificate_also_after_a_reconnect(connect, mutual, authority, trusted, name):
    with pytest.raises(amqfast.ConnectError, match="client certificate"):
        connect(by_name(mutual), **LOGIN)
    context = ssl.create_default_context()
    authority.issue_cert("client").configure_cert(context)
    with Proxy(mutual.tls_url) as proxy:
        connection = connect(f"ssl://localhost:{proxy.port}", ssl=context, **LOGIN)
        reconnect(connection, proxy.cut)
        assert round_trip(connection, name)
        connection.close()


@pytest.fixture(params=["master", "mutual"])
def limited(request):
    return request.getfixturevalue(request.param)


def fill_up(producer):
    for _ in range(3):
        producer.send(bytes(90_000), timeout=1)


def test_a_send_to_a_full_broker_ends_in_time(connect, limited, name):
    connection = connect(limited, **LOGIN)
    producer = connection.session().producer(f"full.{name}")
    with takes(1, 10), pytest.raises(amqfast.SendTimeout, match=f"{limited.port}.*full") as caught:
        fill_up(producer)
    assert caught.value.may_have_been_sent
    assert round_trip(connection, name)


def test_a_repeat_that_races_the_ghosts_parked_send_arrives_once(connect, limited, name):
    queue, reader = f"full.{name}", connect(limited, **LOGIN).session()
    reader.producer(queue).send(bytes(101_000))
    with Proxy(limited.url) as proxy, ThreadPoolExecutor(1) as pool:
        connection = connect(proxy, **LOGIN)
        producer = connection.session().producer(queue)
        sending = pool.submit(producer.send, "parked")
        eventually(lambda: connection.stats.sent)
        connection.ping()
        reconnect(connection, proxy.cut_client)
        connection.ping()
        assert not sending.done()
        consumer = reader.consumer(queue)
        assert len(consumer.receive(20).body) == 101_000
        assert consumer.receive(20).id == sending.result(20)
        producer.send("next")
        assert consumer.receive(20).body == "next"
        connection.close()
    assert not list(reader.browse(dead_letter_queue(limited.kind)))


def test_the_amazon_mq_url_follows_a_swap_of_roles(pair, both_fronts, trusted, name, monkeypatch):
    monkeypatch.setenv("AMQFAST_USERNAME", LOGIN["username"])
    monkeypatch.setenv("AMQFAST_PASSWORD", LOGIN["password"])
    first, second = map(by_name, pair.brokers)
    connections = both_fronts(f"failover:({first}?keepAlive=true,{second})?randomize=true")
    sessions = [connection.session() for connection in connections]
    consumers = [session.consumer(f"{name}.{n}") for n, session in enumerate(sessions)]
    assert [connection.url for connection in connections] == [first] * 2
    pair.brokers[0].stop()
    pair.brokers.reverse()
    for session, consumer in zip(sessions, consumers, strict=True):
        session.producer(consumer.destination).send("swapped")
        assert consumer.receive(20).body == "swapped"
    assert [connection.url for connection in connections] == [second] * 2
