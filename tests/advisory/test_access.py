"""Classic brokers that withhold advisories, and a bridge to one of them."""

import pytest

import amqfast
from amqfast import Queue, Topic, advisory
from amqfast.testing import Broker, Rule, User
from tests.advisory.watching import expect, names, synced, until
from tests.support import java
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

GROUPS = ["admins", "temps", "workers"]


@pytest.fixture(scope="module")
def guarded():
    with Broker(
        name="guarded",
        users=[User(group, "secret", [group]) for group in GROUPS],
        rules=[
            Rule("queue://open.>", read=GROUPS, write=GROUPS, admin=GROUPS),
            Rule("temp-queue://>", read=GROUPS, write=GROUPS, admin=GROUPS),
            Rule("topic://ActiveMQ.Advisory.>", read=["admins"], admin=["admins"]),
            Rule("topic://ActiveMQ.Advisory.TempQueue", read=["temps"]),
            Rule("topic://ActiveMQ.Advisory.Consumer.Topic.>", read=["temps"]),
        ],
    ) as broker:
        yield broker


def test_a_broker_without_advisories_is_told_from_a_quiet_one():
    with Broker(advisories=False) as broker, amqfast.connect(broker.url) as conn:
        for watch in (conn.advisories, conn.topology, lambda: conn.presence("orders")):
            with pytest.raises(amqfast.AdvisoriesUnavailable, match="advisorySupport"):
                watch()


def test_a_user_who_may_not_read_advisories_can_still_send(connect, guarded, name):
    conn = connect(guarded, username="workers", password="secret")
    with pytest.raises(amqfast.PermissionDenied, match=r"ActiveMQ\.Advisory\.Connection"):
        conn.advisories()
    with pytest.raises(amqfast.AdvisoriesUnavailable, match=r"Advisory\.Consumer\.Queue\.>"):
        conn.presence(name)
    session = conn.session()
    session.producer(f"open.{name}").send("works")
    assert session.consumer(f"open.{name}").receive(20).body == "works"


def test_a_user_gets_the_topics_that_are_allowed_and_hears_which_is_not(connect, guarded):
    conn = connect(guarded, username="temps", password="secret")
    with pytest.raises(advisory.AdvisoriesDenied, match=r"Advisory\.Consumer\.Queue\.>"):
        conn.advisories(advisory.ConsumerEvent)
    assert not conn.presence(Topic("news")).active
    events = synced(conn, advisory.DestinationEvent, destination="temp-queue://>")
    made = conn.session().temporary_queue()
    assert expect(events, advisory.DestinationAdded, destination=made).connection_id == conn.id


def test_events_name_the_user(connect, guarded, name):
    events = synced(connect(guarded, username="admins", password="secret"))
    connect(guarded, username="workers", password="secret", client_id=name)
    opened = expect(events, advisory.ConnectionOpened, client_id=name)
    assert (opened.user, opened.info.password) == ("workers", "")


@pytest.fixture
def bridged(guarded):
    """A broker in the tests' own JVM, whose bridge to `guarded` is yet to start."""
    broker = java.JClass("org.apache.activemq.broker.BrokerService")()
    broker.setPersistent(False)
    broker.setUseJmx(False)
    broker.setUseShutdownHook(False)
    port = broker.addConnector("tcp://127.0.0.1:0").getConnectUri().getPort()
    broker.start()
    proxy = Proxy(guarded.url)
    bridge = broker.addNetworkConnector(f"static:({proxy.url})")
    bridge.setBrokerName(broker.getBrokerName())
    bridge.setUserName("admins")
    bridge.setPassword("secret")
    bridge.setAdvisoryForFailedForward(True)
    yield f"tcp://127.0.0.1:{port}", bridge, proxy
    proxy.resume()
    broker.stop()
    proxy.close()


def test_a_network_bridge(guarded, bridged):
    url, bridge, proxy = bridged
    queue = Queue("open.orders")
    with (
        amqfast.connect(url) as conn,
        amqfast.connect(guarded.url, username="workers", password="secret") as far,
    ):
        events = synced(conn, advisory.BridgeEvent, advisory.ForwardFailed)
        presence = conn.presence(queue)
        bridge.start()
        up = expect(events, advisory.BridgeStarted)
        assert (up.remote_name, up.replayed, up.created_by_duplex) == ("guarded", False, False)
        assert proxy.url.rpartition(":")[2] in up.remote_address
        replay = until(conn.advisories(advisory.BridgeEvent), advisory.Synced)
        assert (names(replay), replay[0].replayed) == (["BridgeStarted", "Synced"], True)

        far.session().consumer(queue)
        assert presence.wait(20)
        assert {each.network for each in conn.topology().snapshot().consumers} == {True}

        doomed = far.session().temporary_queue()
        far.session().consumer(doomed)
        assert conn.presence(doomed).wait(20)
        proxy.hold("down")  # the near broker doesn't hear that the queue has gone
        far.close()
        sent = conn.session().producer(doomed).send("too late")
        (link,) = bridge.activeBridges()
        eventually(link.getEnqueueCounter)
        proxy.resume()
        (failed,) = until(events, advisory.ForwardFailed)  # and no second BridgeStarted
        assert (failed.destination, failed.message_id) == (doomed, sent)
        assert doomed.name in failed.cause
        eventually(lambda: not presence.active)

        bridge.stop()
        assert expect(events, advisory.BridgeStopped).remote_name == "guarded"
