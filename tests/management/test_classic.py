import threading

import pytest

import amqfast
from amqfast import ManagementError, Topic, advisory
from amqfast.management import QueueInfo
from amqfast.testing import Broker, Rule, User
from tests.support.commands import run
from tests.support.messages import fill, hold, left_in, numbers
from tests.support.proxy import Proxy

POLICIES = {
    "queue://usual.>": {"maxPageSize": 200},  # any policy brings the browse limit of 400
    "queue://short.>": {"maxPageSize": 2, "maxBrowsePageSize": 2},
    "queue://tight.>": {"memoryLimit": 1 << 20, "producerFlowControl": False},
}


@pytest.fixture(scope="module")
def bare():
    """A broker without the statistics plugin."""
    with Broker("classic", statistics=False, policies=POLICIES) as broker:
        yield broker


@pytest.fixture(scope="module")
def guarded():
    """A broker with the plugin, which only the admin may ask."""

    def rule(pattern, group):
        return Rule(pattern, read=[group], write=[group], admin=[group])

    users = [User("admin", "secret", ["admins", "users"]), User("ann", "secret")]
    rules = [
        rule("queue://>", "admins"),
        rule("queue://orders", "users"),
        rule("topic://ActiveMQ.Advisory.>", "users"),
    ]
    with Broker("classic", users=users, rules=rules, policies=POLICIES) as broker:
        yield broker


@pytest.fixture(params=["guarded", "bare"])
def conn(request):
    url = request.getfixturevalue(request.param).url
    with amqfast.connect(url, username="admin", password="secret") as conn:
        yield conn


def test_attributes_and_operations_say_why_not(conn):
    with pytest.raises(ManagementError, match="JMX"):
        conn.management().attribute("broker", "Version")
    with pytest.raises(ManagementError, match="JMX"):
        conn.management().invoke("broker", "listQueues")


def test_without_the_plugin_there_are_names_and_nothing_is_left_behind(connect, bare, name):
    conn = connect(bare)
    ids = fill(conn, name, numbers(3))
    management = conn.management()
    with pytest.raises(ManagementError, match="statisticsBrokerPlugin"):
        management.message_count(name)
    with pytest.raises(ManagementError, match="no queue named"):
        management.purge(f"{name}.other")
    assert management.remove_message(name, ids[1]) is True
    assert management.remove_message(name, ids[1]) is False
    assert management.purge(name) == 2
    assert [queue for queue in management.queues() if name in queue.name] == [QueueInfo(name)]
    with conn.advisories(advisory.DestinationAdded) as events:
        while not isinstance(event := events.receive(20), advisory.Synced):
            assert "Statistics" not in event.destination.name


def test_the_commands_name_the_plugin(bare, name):
    with amqfast.connect(bare.url) as conn:
        fill(conn, name, numbers(2))
    listing = run("amqfast", "queues", name, url=bare)
    assert listing.lines[1].split() == [name, *"-----"]
    assert "statisticsBrokerPlugin" in listing.stderr
    assert "Removed 2 messages" in run("amqfast", "manage", "purge", name, url=bare).stdout


def test_a_message_behind_the_pages_is_not_called_missing(conn, name):
    name = f"usual.{name}"
    ids = fill(conn, name, numbers(3000), persistent=False)
    management = conn.management()
    with pytest.raises(ManagementError, match=r"can't tell.*maxPageSize"):
        management.remove_message(name, ids[-1])
    assert management.remove_message(name, ids.pop(300))
    left = left_in(conn, name)
    assert [message.id for message in left] == ids
    assert not any(message.redelivered for message in left)


@pytest.mark.parametrize(("policy", "size"), [("short", 1), ("tight", 100_000)])
def test_lower_limits_give_no_false_answer_either(conn, name, policy, size):
    queue = f"{policy}.{name}"
    ids = conn.session().producer(queue).send_many([bytes(size)] * 300)
    with pytest.raises(ManagementError, match="can't tell"):
        conn.management().remove_message(queue, ids[-1])
    assert conn.management().purge(queue) == 300


def test_without_a_browse_limit_any_message_can_be_reached(conn, name):
    ids = fill(conn, name, numbers(2000), persistent=False)
    assert conn.management().remove_message(name, ids[-1]) is True


def test_an_exclusive_consumer_is_named_as_the_obstacle(conn, name):
    ids = fill(conn, name, numbers(3))
    hold(conn, name, exclusive=True)
    with pytest.raises(ManagementError, match="sole right"):
        conn.management().remove_message(name, ids[2])
    with pytest.raises(ManagementError, match=r"removed 0 messages.*exclusive"):
        conn.management().purge(name)


def test_a_queue_that_is_really_named_with_a_wildcard_is_spared(conn, name):
    fill(conn, f"{name}.>", numbers(1))
    fill(conn, f"{name}.a", numbers(1))
    with pytest.raises(ManagementError, match="really named"):
        conn.management().purge(f"{name}.a")


def test_purge_ends_beside_a_busy_producer(conn, name):
    before = fill(conn, name, numbers(300))
    sent, stop = [], threading.Event()

    def produce():
        producer = conn.session().producer(name)
        while not stop.is_set() and len(sent) < 5000:
            sent.append(producer.send("later"))

    thread = threading.Thread(target=produce)
    thread.start()
    try:
        removed = conn.management().purge(name)
    finally:
        stop.set()
        thread.join()
    kept = (before + sent)[removed:]
    assert removed >= len(before)
    left = left_in(conn, name)
    assert [(m.id, m.redelivered) for m in left] == [(each, False) for each in kept]


def test_a_purge_that_loses_its_link_stops_and_says_so(classic, name):
    with Proxy(classic.url) as proxy, amqfast.connect(proxy.url) as conn:
        conn.session().producer(name).send_many([bytes(1000)] * 500, persistent=False)
        proxy.cut_after(100_000, "down")
        with pytest.raises(amqfast.OutcomeUnknown, match="were removed"):
            conn.management().purge(name)
        (queue,) = [queue for queue in conn.management().queues() if queue.name == name]
        assert queue.depth > 300


def test_an_offline_subscription_is_not_listed(classic, name):
    with amqfast.connect(classic.url, client_id=name) as conn:
        session = conn.session()
        session.consumer(Topic(name), durable="away").close()
        assert name not in [each.client_id for each in conn.management().subscriptions()]
        session.unsubscribe("away")


def test_a_user_who_may_not_ask_for_statistics_still_gets_names(guarded):
    with amqfast.connect(guarded.url, username="ann", password="secret") as conn:
        fill(conn, "orders", numbers(2))
        assert QueueInfo("orders") in conn.management().queues()
        assert conn.management().purge("orders") == 2
