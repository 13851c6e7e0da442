import json

import pytest

import amqfast
from amqfast import ManagementError, Topic
from amqfast.management import Subscription
from tests.support.messages import fill, hold, numbers
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


@pytest.fixture
def conn(connect, any_artemis):
    return connect(any_artemis)


def test_results_are_decoded(conn, any_artemis, name):
    fill(conn, name, numbers(2), properties={"region": "eu"})
    management = conn.management()
    assert management.attribute("broker", "Version") == any_artemis.version
    assert management.attribute(f"address.{name}", "QueueNames") == [name]
    assert management.attribute(f"queue.{name}", "Filter") is None
    assert management.invoke(f"queue.{name}", "pause") is None
    assert management.attribute(f"queue.{name}", "Paused") is True
    assert management.invoke(f"queue.{name}", "countMessages", "region = 'eu'") == 2
    assert len(json.loads(management.invoke(f"queue.{name}", "listMessagesAsJSON", ""))) == 2


def test_the_names_of_artemis_1(conn, name):
    fill(conn, name, numbers(1))
    assert conn.management().attribute(f"jms.queue.{name}", "messageCount") == 1
    assert conn.management().attribute("core.server", "Started") is True


def test_a_failure_is_never_a_result(conn, name):
    management = conn.management()
    with pytest.raises(ManagementError, match="AMQ229067"):
        management.invoke(f"queue.{name}", "countMessages")
    with pytest.raises(ManagementError, match="AMQ229069"):
        management.invoke("broker", "listQueues", "too few")
    with pytest.raises(ManagementError, match="Nonsense"):
        management.attribute("broker", "Nonsense")
    with pytest.raises(TypeError, match="JSON"):
        management.invoke("broker", "listQueues", object())


def test_a_result_that_reads_like_a_failure_is_a_result(conn, name):
    lookalike = f"AMQ229067: Cannot find resource with name {name}"
    fill(conn, lookalike, numbers(1))
    assert conn.management().attribute(f"queue.{lookalike}", "Name") == lookalike


def test_an_order_whose_answer_is_lost_is_not_repeated(connect, artemis, name):
    with Proxy(artemis.url) as proxy:
        conn = connect(proxy)
        fill(conn, name, numbers(1))
        management = conn.management()
        assert management.message_count(name) == 1
        conn.ping()
        proxy.cut_after(1, "down")
        with pytest.raises(amqfast.OutcomeUnknown, match="may have run"):
            management.invoke(f"queue.{name}", "sendMessage", {}, 3, "once", True, "", "")
        assert management.message_count(name) == 2
        conn.close()


def test_removes_a_message_of_another_protocol_by_the_id_that_openwire_shows(conn, name):
    fill(conn, name, numbers(1))
    management = conn.management()
    for _ in range(2):
        management.invoke(f"queue.{name}", "sendMessage", {}, 0, None, True, "", "")
    ours, first, second = (message.id for message in conn.session().browse(name))
    assert management.remove_message(name, ours)
    hold(conn, name)
    with pytest.raises(ManagementError, match="a consumer holds it"):
        management.remove_message(name, first)
    assert management.remove_message(name, second) is True
    assert management.remove_message(name, second) is False


def test_scheduled_messages_are_counted_and_removed(conn, name):
    ids = fill(conn, name, numbers(2), delay=600)
    management = conn.management()
    assert management.message_count(name) == 2
    assert management.remove_message(name, ids[0])
    assert management.purge(name) == 1


def test_a_fully_qualified_name_must_match_in_both_parts(conn, name):
    fill(conn, name, numbers(1))
    with pytest.raises(ManagementError, match="no queue named"):
        conn.management().purge(f"other::{name}")
    assert conn.management().purge(f"{name}::{name}") == 1


def test_offline_subscriptions_have_a_backlog_and_are_not_queues(connect, any_artemis, name):
    conn = connect(any_artemis, client_id=name)
    session = conn.session()
    session.consumer(Topic(name), durable="away").close()
    fill(conn, Topic(name), numbers(3))
    management = conn.management()
    expected = Subscription(name, name, "away", None, 3, False)
    eventually(lambda: expected in management.subscriptions())
    assert not [queue for queue in management.queues() if name in queue.name]
    session.unsubscribe("away")


def test_one_reply_queue_serves_all_and_goes_with_the_last(conn, connect, any_artemis):
    observer = connect(any_artemis).management()

    def reply_queues(names="QueueNames"):
        return [each for each in observer.attribute("broker", names) if conn.id in each]

    several = [conn.management() for _ in range(3)]
    assert all(management.attribute("broker", "Started") for management in several)
    assert len(reply_queues()) == 1
    for management in several:
        management.close()
    eventually(lambda: not reply_queues())
    eventually(lambda: not reply_queues("AddressNames"))


def test_a_connection_leaves_no_address_behind(conn, connect, any_artemis):
    observer, own = connect(any_artemis).management(), conn.id
    conn.management().queues()
    conn.topology()
    conn.close()
    eventually(lambda: own not in str(observer.attribute("broker", "AddressNames")))
