"""Two Artemis nodes, which also have logins and a management address of their own."""

import pytest

import amqfast
from amqfast import ManagementError, Topic
from amqfast.examples.clustered_durable import wait_for_remote_consumer
from amqfast.management import ManagementDenied
from amqfast.testing import Cluster, Rule, User
from tests.support.commands import run
from tests.support.messages import fill, numbers
from tests.support.waiting import eventually

ADDRESS = "ops.management"
ADMIN = {"username": "admin", "password": "secret"}


@pytest.fixture(scope="module")
def nodes():
    both = ["admins", "users"]
    rights = {"read": both, "write": both, "admin": both, "manage": ["admins"]}
    with Cluster(
        "artemis",
        users=[User("admin", "secret", ["admins"]), User("ann", "secret")],
        rules=[Rule(">", **rights)],
        attributes={"management-address": ADDRESS},
    ) as cluster:
        yield cluster


@pytest.fixture
def cluster(nodes):
    """Both nodes, running and linked."""
    return nodes if all(broker.pid for broker in nodes.brokers) else nodes.start()


def subscribe_on_both(first, second, topic):
    with first.session().consumer(Topic("activemq.notifications")) as notifications:
        consumers = [conn.session().consumer(topic, durable="shared") for conn in (first, second)]
        wait_for_remote_consumer(notifications, topic)
    return consumers


def take_numbers(consumer, count):
    return [int(consumer.receive(20).body) for _ in range(count)]


def added(conn, name):
    return conn.management(ADDRESS).attribute(f"queue.{name}.shared", "MessagesAdded")


def keeps_every_message(conn, name):
    """Until a node has noticed that the other is gone, it sets that one's share aside."""
    before = added(conn, name)
    fill(conn, Topic(name), numbers(2))
    return added(conn, name) == before + 2


def test_the_address_can_be_set_and_a_wrong_one_keeps_no_request(cluster):
    with amqfast.connect(cluster.url, **ADMIN) as conn:
        with pytest.raises(ManagementError, match=r"nothing answers at 'activemq\.management'"):
            conn.management().queues()
        queues = conn.management(address=ADDRESS).queues()
    assert [queue.name for queue in queues if queue.depth or "management" in queue.name] == []
    assert not [queue for queue in queues if queue.name.startswith("$")]  # the cluster's own


def test_a_missing_permission_is_named(connect, cluster):
    conn = connect(cluster, username="ann", password="secret")
    for _ in range(2):
        with pytest.raises(ManagementError, match=f"'manage'.*{ADDRESS}.*MANAGE") as refusal:
            conn.management(ADDRESS).attribute("broker", "Version")
        assert isinstance(refusal.value, amqfast.PermissionDenied)


def test_refused_requests_share_one_address_that_goes_with_the_connection(cluster):
    url = cluster.brokers[0].url
    with amqfast.connect(url, management_address=ADDRESS, **ADMIN) as observer:

        def addresses():
            return str(observer.management().attribute("broker", "AddressNames")).count(own)

        with amqfast.connect(url, username="ann", password="secret") as conn:
            own = conn.id
            for _ in range(5):
                with pytest.raises(ManagementDenied):
                    conn.management(ADDRESS).queues()
                eventually(lambda: conn._core.engine.spare_reply_queues)
            assert addresses() == 1
        eventually(lambda: not addresses())


def test_advisories_use_the_connections_address(connect, cluster, monkeypatch):
    assert connect(cluster, management_address=ADDRESS, **ADMIN).topology().snapshot().connections
    monkeypatch.setenv("AMQFAST_MANAGEMENT_ADDRESS", ADDRESS)
    assert connect(cluster, **ADMIN).topology().snapshot().connections


def test_a_command_that_watches_takes_the_address(cluster):
    login = {"AMQFAST_USERNAME": "admin", "AMQFAST_PASSWORD": "secret"}
    shown = run("amqfast", "top", "--once", "--management-address", ADDRESS, url=cluster, env=login)
    assert shown.lines
    assert ADDRESS not in shown.stdout


def test_the_commands_take_the_address_and_tell_of_a_refusal(cluster):
    login = {"AMQFAST_USERNAME": "ann", "AMQFAST_PASSWORD": "secret"}
    refused = run("amqfast", "queues", "--address", ADDRESS, url=cluster, env=login, code=4)
    assert "'manage'" in refused.stderr


def test_the_nodes_get_the_messages_in_turn(connect, cluster, name):
    first, second = (connect(node, client_id=name, **ADMIN) for node in cluster.brokers)
    consumers = subscribe_on_both(first, second, Topic(name))
    fill(first, Topic(name), numbers(20))
    shares = sorted(take_numbers(consumer, 10) for consumer in consumers)
    assert shares == [list(range(0, 20, 2)), list(range(1, 20, 2))]
    assert added(first, name) == added(second, name) == 10


def test_the_example_takes_two_urls(cluster):
    login = {"AMQFAST_USERNAME": "admin", "AMQFAST_PASSWORD": "secret"}
    result = run("amqfast-clustered-durable", *(node.url for node in cluster.brokers), env=login)
    assert sorted(line.split()[-1] for line in result.lines) == list("0123456789")


def test_subscriber_and_producer_fail_over_from_a_lost_node(cluster, name):
    staying, leaving = cluster.brokers
    topic = Topic(name)
    failover = f"failover:({leaving.url},{staying.url})?randomize=false"
    with (
        amqfast.connect(staying.url, client_id=name, **ADMIN) as first,
        amqfast.connect(failover, client_id=name, **ADMIN) as second,
        amqfast.connect(failover, **ADMIN) as publisher,
    ):
        near, far = subscribe_on_both(first, second, topic)
        producer = publisher.session().producer(topic)
        fill(first, topic, numbers(10))
        assert sorted(take_numbers(near, 5) + take_numbers(far, 5)) == list(range(10))

        leaving.kill()
        eventually(lambda: publisher.url == second.url == staying.url)
        eventually(lambda: keeps_every_message(first, name))
        take_numbers(near, added(first, name) - 5)
        producer.send_many(map(str, range(10, 20)))
        assert take_numbers(near, 10) == list(range(10, 20))

        # A node lets one consumer have the subscription, so the other has waited for its turn.
        near.close()
        producer.send("20")
        assert take_numbers(far, 1) == [20]


def test_what_a_lost_node_had_stored_comes_back_with_it(cluster, name):
    staying, leaving = cluster.brokers
    with (
        amqfast.connect(staying.url, client_id=name, **ADMIN) as first,
        amqfast.connect(leaving.url, client_id=name, **ADMIN) as second,
    ):
        near, far = subscribe_on_both(first, second, Topic(name))
        fill(first, Topic(name), numbers(10))
        management = second.management(ADDRESS)
        eventually(lambda: management.message_count(f"{name}.shared") == 5)
        received = take_numbers(near, 5)
        leaving.stop()
        eventually(lambda: second.state == "reconnecting")
        leaving.start()
        assert sorted(received + take_numbers(far, 5)) == list(range(10))
