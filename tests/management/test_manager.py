"""The calls that are the same on both kinds of broker."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import amqfast
from amqfast import ManagementError, Queue, Topic
from amqfast.management import QueueInfo, Subscription
from tests.support import java
from tests.support.messages import fill, hold, left_in, numbers
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


@pytest.fixture
def client(broker):
    """The logic is shared, so most tests need only one front."""
    with amqfast.connect(broker.url) as conn:
        yield conn


def names(management):
    return [queue.name for queue in management.queues()]


def test_count_list_remove_and_purge(conn, name):
    ids = fill(conn, name, numbers(5))
    with conn.management() as management:
        assert management.message_count(name) == 5
        assert management.remove_message(Queue(name), ids[2]) is True
        assert management.remove_message(name, ids[2]) is False
        assert management.purge(f"queue://{name}") == 4
        assert management.purge(name) == 0
        assert QueueInfo(name, 0, 5, 5, 0, 0) in management.queues()
        assert all(isinstance(each, Subscription) for each in management.subscriptions())


def test_queues_are_sorted_and_count_what_consumers_hold(client, name):
    fill(client, name, numbers(3))
    hold(client, name)
    temporary = client.session().temporary_queue()
    listed = {queue.name: queue.to_dict() for queue in client.management().queues()}
    assert list(listed) == sorted(listed)
    assert temporary.name not in listed
    counts = {"depth": 3, "enqueued": 3, "dequeued": 0, "consumers": 1, "in_flight": 1}
    assert listed[name] == {"name": name, **counts}


def test_removing_leaves_the_others_in_order_and_unmarked(client, name):
    ids = fill(client, name, numbers(6))
    assert client.management().remove_message(name, ids.pop(3))
    assert not client.management().remove_message(name, "ID:nobody:1:1:1:1")
    left = left_in(client, name)
    assert [(m.id, m.redelivered) for m in left] == [(each, False) for each in ids]


def test_removes_what_java_sent(client, broker, name):
    with java.connect(broker.url) as connection:
        session = connection.createSession(False, 1)
        message = session.createTextMessage("from Java")
        session.createProducer(session.createQueue(name)).send(message)
    assert client.management().remove_message(name, message.getJMSMessageID())
    assert client.management().message_count(name) == 0


def test_an_id_is_only_ever_text(client, name):
    ids = fill(client, name, numbers(2))
    management = client.management()
    for odd in ["x' OR 'a' = 'a", "'", "%", ids[0][:-1], "\\u0027 OR TRUE OR \\u0027", "a\nb\\"]:
        assert management.remove_message(name, odd) is False
    for blank in ["", "  "]:
        with pytest.raises(ValueError, match="empty"):
            management.remove_message(name, blank)
    with pytest.raises(TypeError, match="is a str"):
        management.remove_message(name, None)
    assert management.message_count(name) == 2


def test_a_name_is_one_queue(client, name):
    (message_id,) = fill(client, f"{name}.a", numbers(1))
    management = client.management()
    for wide in [f"{name}.>", f"{name}.*", f"{name}.a,{name}.b", f"{name}.a?x=1", Topic(name)]:
        with pytest.raises(ValueError, match="queue"):
            management.purge(wide)
        with pytest.raises(ValueError, match="queue"):
            management.remove_message(wide, message_id)
    with pytest.raises(ManagementError, match="no queue named"):
        management.purge(f"{name}.#")
    assert management.message_count(f"{name}.a") == 1


def test_odd_names(client, name):
    odd = f'{name} l\'été "q" 注文'
    ids = fill(client, odd, numbers(2))
    management = client.management()
    assert odd in names(management)
    assert management.remove_message(odd, ids[0])
    assert management.purge(odd) == 1


def test_asking_creates_no_queue(client, name):
    management = client.management()
    for call in (management.message_count, management.purge):
        with pytest.raises(ManagementError, match=f"no queue named '{name}'"):
            call(name)
    with pytest.raises(ManagementError, match="no queue named"):
        management.remove_message(name, "ID:nobody:1:1:1:1")
    assert not [n for n in names(management) if name in n or "Statistics" in n]
    assert "activemq.management" not in names(management)


def test_a_held_message_is_not_called_missing(client, name):
    fill(client, name, numbers(3))
    consumer, held = hold(client, name)
    management = client.management()
    with pytest.raises(ManagementError, match="a consumer holds it"):
        management.remove_message(name, held.id)
    assert management.remove_message(name, "ID:nobody:1:1:1:1") is False
    assert management.purge(name) == 2
    consumer.close()
    assert [message.id for message in left_in(client, name)] == [held.id]


def test_purge_goes_past_the_first_page_and_spares_other_queues(client, name):
    fill(client, name, numbers(1100), persistent=False)
    fill(client, f"{name}.child", numbers(1))
    management = client.management()
    assert management.purge(name) == 1100
    assert management.message_count(name) == 0
    assert management.message_count(f"{name}.child") == 1


def test_a_temporary_queue(client):
    queue = client.session().temporary_queue()
    ids = fill(client, queue, numbers(3), persistent=False)
    management = client.management()
    assert management.message_count(queue) == 3
    assert management.remove_message(queue, ids[1])
    assert management.purge(queue) == 2


def test_an_active_subscription(broker, name):
    with amqfast.connect(broker.url, client_id=f"{name}.c\\1") as conn:
        session = conn.session()
        session.consumer(Topic(name))
        consumer = session.consumer(Topic(name), durable="a.b", selector="n > 1")
        (found,) = [each for each in conn.management().subscriptions() if each.topic == name]
        backlog = 0 if broker.kind == "artemis" else None
        assert found == Subscription(name, f"{name}.c\\1", "a.b", "n > 1", backlog, True)
        consumer.close()
        session.unsubscribe("a.b")
        assert name not in [each.topic for each in conn.management().subscriptions()]


def test_threads_get_their_own_answers(client, name):
    for depth in range(1, 5):
        fill(client, f"{name}.{depth}", numbers(depth))
    depths = [1, 2, 3, 4] * 10
    with ThreadPoolExecutor(8) as pool:
        counts = pool.map(lambda n: client.management().message_count(f"{name}.{n}"), depths)
        assert list(counts) == depths


def test_asyncio_may_await_it_or_not(broker, client, name):
    fill(client, name, numbers(2))

    async def count():
        async with amqfast.aio.connect(broker.url) as conn, conn.management() as entered:
            each = (entered, conn.management(), await conn.management())
            return await asyncio.gather(*(management.message_count(name) for management in each))

    assert asyncio.run(count()) == [2, 2, 2]


def test_closing_one_leaves_the_others(client, name):
    fill(client, name, numbers(1))
    first, second = client.management(), client.management()
    assert first.message_count(name) == 1
    first.close()
    with pytest.raises(amqfast.Closed):
        first.queues()
    assert second.message_count(name) == 1
    second.close()
    assert client.management().message_count(name) == 1


def test_a_question_outlives_its_link(connect, broker, name):
    with Proxy(broker.url) as proxy:
        conn = connect(proxy)
        fill(conn, name, numbers(2))
        management = conn.management()
        assert management.message_count(name) == 2
        proxy.cut_after(1, "down")
        assert management.message_count(name) == 2
        eventually(lambda: conn.stats.reconnects == 1)
        assert management.purge(name) == 2
        conn.close()


def test_the_brokers_clock_is_the_one_that_stamps_messages(conn, name):
    management, session = conn.management(), conn.session()
    before = management.broker_time()
    session.producer(name).send("x")
    assert before <= session.consumer(name).receive(30).broker_in_time <= management.broker_time()
