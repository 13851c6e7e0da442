"""What is particular to Artemis."""

import pytest

import amqfast
from amqfast import AdvisoriesUnavailable, Queue, Topic, advisory
from amqfast.testing import Broker, Rule, User
from tests.advisory.watching import expect, names, synced, until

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
