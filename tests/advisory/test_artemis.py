"""What is particular to Artemis."""

import pytest

import amqfast
from amqfast import AdvisoriesUnavailable, Queue, Topic, advisory
from amqfast._control.artemis import ArtemisRequests
from amqfast.advisory import _artemis
from amqfast.testing import Broker, Rule, User
from tests.advisory.watching import expect, names, synced, until
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

EVERYONE = ["managers", "readers", "workers"]


@pytest.fixture(scope="module")
def talkative():
    slow = {
        "slow-consumer-threshold": 1,
        "slow-consumer-policy": "NOTIFY",
        "slow-consumer-check-period": 1,
    }
    with Broker(
        "artemis",
        version="2.58.0",
        advisories="all",
        policies={"slow.>": slow},
        users=[User(group, "secret", [group]) for group in EVERYONE],
        rules=[
            Rule(">", read=EVERYONE, write=EVERYONE, admin=EVERYONE, manage=EVERYONE[:2]),
            Rule("activemq.notifications", read=["managers"], admin=["managers"]),
        ],
    ) as broker:
        yield broker


@pytest.fixture
def conn(talkative, name):
    with amqfast.connect(
        talkative.url, username="managers", password="secret", client_id=name
    ) as conn:
        yield conn


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (advisory.ProducerEvent, "never sends ProducerEvent"),
        (advisory.MessageDeadLettered, "never sends MessageDeadLettered"),
        (advisory.MessageExpired, "NotificationActiveMQServerPlugin"),
    ],
)
def test_a_kind_that_would_never_come_is_refused(connect, artemis, kind, text):
    with pytest.raises(AdvisoriesUnavailable, match=text):
        connect(artemis).advisories(advisory.ConsumerEvent, kind)


@pytest.mark.parametrize(
    ("user", "text"), [("readers", "topic://activemq.notifications"), ("workers", "'manage'")]
)
def test_a_missing_permission_is_named(connect, talkative, name, user, text):
    conn = connect(talkative, username=user, password="secret")
    with pytest.raises(advisory.AdvisoriesDenied, match=text):
        conn.presence(name)
    assert conn.session().producer(name).send("messaging still works")


def test_a_queue_under_another_address_is_no_topic(connect, artemis, name):
    conn = connect(artemis)
    queue = Queue(f"{name}::{name}.part")
    conn.session().consumer(name).close()  # this makes the address one for queues
    events = synced(conn, destination=name)
    conn.session().consumer(queue)
    live = until(events, advisory.ConsumerStarted)
    replay = until(conn.advisories(destination=name), advisory.ConsumerStarted)
    assert [event.destination for event in (*live, replay[-1])] == [queue] * 3


def test_the_plugin_tells_of_messages(conn, name):
    events = synced(conn, advisory.MessageEvent, destination=name)
    session = conn.session()
    producer = session.producer(name)
    producer.send("stale", ttl=0.001)
    producer.send("fresh")
    assert session.consumer(name).receive(20).body == "fresh"
    seen = [events.receive(20) for _ in range(2)]
    assert sorted(names(seen)) == ["MessageDispatched", "MessageExpired"]
    assert {event.destination for event in seen} == {Queue(name)}


def test_a_slow_consumer(conn, name):
    events = synced(conn, advisory.PressureEvent)
    session = conn.session("client")
    session.consumer(f"slow.{name}", prefetch=1)
    session.producer(f"slow.{name}").send_many(["x"] * 50)
    slow = expect(events, advisory.SlowConsumer)
    assert (slow.destination, slow.client_id, slow.user) == (
        Queue(f"slow.{name}"),
        name,
        "managers",
    )


def test_a_topic_that_comes_and_goes_at_once(conn, name):
    events = synced(conn, advisory.DestinationEvent, destination=f"temp-topic://>,topic://{name}")
    session = conn.session()
    temporary = session.temporary_topic()
    conn.delete(temporary)
    session.consumer(Topic(name)).close()
    conn.delete(Topic(name))
    seen = until(events, advisory.DestinationRemoved, destination=Topic(name))
    assert [event.destination for event in seen] == [temporary] * 2 + [Topic(name)] * 2


def test_a_deleted_temporary_topic_stays_deleted_although_its_address_lingers():
    with Broker("artemis", advisories=True) as broker, amqfast.connect(broker.url) as conn:
        events = synced(
            conn, advisory.DestinationEvent, destination="temp-topic://>,topic://polled"
        )
        session = conn.session()
        conn.delete(session.temporary_topic())
        session.producer(Topic("polled")).send("only a poll finds this topic")
        seen = until(events, advisory.DestinationAdded, destination=Topic("polled"))
        conn.ping()
        seen += events.receive_batch(10, 0.2)
        assert names(seen) == ["DestinationAdded", "DestinationRemoved", "DestinationAdded"]


def test_other_notifications_are_unknown_advisories(talkative, conn):
    events = synced(conn)
    with pytest.raises(amqfast.AuthenticationError):
        amqfast.connect(talkative.url, username="workers", password="mistyped")
    notification = expect(events, advisory.UnknownAdvisory).message
    assert notification.properties["_AMQ_NotifType"] == "SECURITY_AUTHENTICATION_VIOLATION"


@pytest.mark.parametrize("release", ["artemis", "artemis_newest"])
def test_a_client_that_reconnects_past_its_ghost(request, release, name):
    def linked(topology):
        picture = topology.snapshot()
        return [
            sorted(each.address for each in group if each.client_id == name)
            for group in (picture.connections, picture.consumers)
        ]

    url = request.getfixturevalue(release).url
    with amqfast.connect(url) as conn, Proxy(url) as old, Proxy(url) as new:
        early = conn.presence(name)
        failover = f"failover:({old.url},{new.url})?randomize=false"
        with amqfast.connect(failover, client_id=name) as client:
            consumer = client.session().consumer(name)
            events = synced(conn, advisory.ConnectionEvent, advisory.ConsumerEvent)
            watchers = [(early, conn.topology())]
            ([ghost], _) = linked(watchers[0][1])

            old.refuse()
            old.cut_client()
            alive = expect(events, advisory.ConsumerStarted, client_id=name).address
            watchers.append((conn.presence(name), conn.topology()))
            for presence, topology in watchers:
                eventually(lambda p=presence: p.count == 2)
                eventually(lambda t=topology: linked(t) == [sorted([ghost, alive])] * 2)

            old.cut()
            seen = until(events, advisory.ConnectionClosed, client_id=name)
            assert [each.address for each in seen if each.client_id == name] == [ghost] * 2
            watchers.append((conn.presence(name), conn.topology()))
            for presence, topology in watchers:
                eventually(lambda t=topology: linked(t) == [[alive]] * 2)
                eventually(lambda p=presence: p.count == 1)
            conn.session().producer(name).send("still there")
            assert consumer.receive(20).body == "still there"

        assert expect(events, advisory.ConnectionClosed, client_id=name).address == alive
        for presence, topology in watchers:
            eventually(lambda p=presence, t=topology: not p.active and linked(t) == [[], []])


def drop_column(monkeypatch, listing, column):
    async def rows(self, asked, *wanted):
        found = await whole(self, asked, *wanted)
        return [{k: v for k, v in row.items() if (asked, k) != (listing, column)} for row in found]

    whole = ArtemisRequests.rows
    monkeypatch.setattr(ArtemisRequests, "rows", rows)


def test_an_unreadable_replay_is_refused(conn, name, monkeypatch):
    drop_column(monkeypatch, "listSessions", "clientID")
    with pytest.raises(AdvisoriesUnavailable, match="clientID") as caught:
        conn.presence(name)
    assert isinstance(caught.value.__cause__, KeyError)


def test_an_unreadable_poll_ends_the_topology(conn, name, monkeypatch):
    topology = conn.topology()
    drop_column(monkeypatch, "listProducers", "session")
    conn.session().producer(name).send("x")
    with pytest.raises(AdvisoriesUnavailable, match="session"):
        eventually(lambda: not topology.snapshot())


def test_an_unreadable_notification_ends_only_the_stream(conn, name, monkeypatch):
    fact = "_AMQ_RoutingName"
    events, whole = synced(conn, destination=name), _artemis.facts_in
    monkeypatch.setattr(
        _artemis, "facts_in", lambda message: {k: v for k, v in whole(message).items() if k != fact}
    )
    session = conn.session()
    consumer = session.consumer(name)
    with pytest.raises(AdvisoriesUnavailable, match=fact):
        events.receive(20)
    session.producer(name).send("messaging still works")
    assert consumer.receive(20).body == "messaging still works"
    assert conn.stats.reconnects == 0


def test_an_unreadable_look_up_ends_only_the_stream(conn, name, monkeypatch):
    events = synced(conn, destination=Topic(name))
    drop_column(monkeypatch, "listQueues", "routingType")
    conn.session().consumer(Topic(name), durable="kept")
    with pytest.raises(AdvisoriesUnavailable, match="routingType"):
        expect(events, advisory.ConsumerStarted)
    conn.ping()
