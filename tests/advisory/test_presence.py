import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import amqfast
from amqfast import Queue, Topic
from amqfast.testing import Cluster
from tests.support import java
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


def test_wildcards_and_composites_count_whether_early_or_late(conn, broker, name):
    with java.connect(broker.url) as other:
        session = other.createSession(False, 1)

        def listen(*spellings):
            return [session.createConsumer(session.createTopic(each)) for each in spellings]

        consumers = listen(f"{name}.>", f"{name}.other", f"{name}.x,{name}.a")
        presence = conn.presence(Topic(f"{name}.a"))
        assert (presence.active, presence.count) == (True, 2)
        consumers += listen(f"{name}.a.b", f"{name}.*", f"{name}.a,{name}.y", f"{name}.a")
        eventually(lambda: presence.count == 5)
        for consumer in consumers:
            consumer.close()
        eventually(lambda: not presence.active)


def test_browsers_and_offline_durables_do_not_count(connect, broker, name):
    conn = connect(broker, client_id=name)
    session = conn.session()
    session.producer(name).send_many(["a", "b"])

    def look_without_listening(durable):
        session.consumer(Topic(f"{name}.t"), durable=durable).close()
        return session.browse(name)

    browsers = [look_without_listening("early")]
    presence = conn.presence(f"{name},topic://{name}.t")
    assert presence.count == 0
    browsers.append(look_without_listening("late"))
    assert conn.presence(f"{name},topic://{name}.t").count == 0
    with session.consumer(Topic(f"{name}.t"), durable="early"):
        eventually(lambda: presence.count == 1)
    eventually(lambda: presence.count == 0)


def test_wait_sleeps_until_someone_listens(conn, name):
    presence = conn.presence(name)
    assert presence.wait(0) is False
    cpu = time.thread_time()
    assert presence.wait(0.2) is False
    assert time.thread_time() - cpu < 0.1
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(presence.wait)
        conn.session().consumer(name)
        assert waiting.result(20) is True


def test_closing_ends_a_wait(conn, name):
    presence = conn.presence(name)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(presence.wait)
        presence.close()
        assert isinstance(waiting.exception(20), amqfast.Closed)
    with pytest.raises(amqfast.Closed, match="presence"):
        _ = presence.count


def test_the_count_is_right_after_a_reconnect(connect, broker, name):
    session = connect(broker).session()
    leaving = [session.consumer(name) for _ in range(2)]
    with Proxy(broker.url) as proxy:
        presence = connect(proxy.url).presence(name)
        proxy.refuse()
        proxy.cut()
        eventually(lambda: not presence.synced and not presence.active)
        for consumer in leaving:
            consumer.close()
        session.consumer(name)
        proxy.resume()
        assert presence.wait(20)
        eventually(lambda: presence.synced)
        assert presence.count == 1


def test_the_queues_of_a_virtual_topic_listen_to_it(connect, classic, name):
    conn = connect(classic)
    topic = Topic(f"VirtualTopic.{name}")
    session = conn.session()
    with session.consumer(Queue(f"*.*.VirtualTopic.{name}")):
        assert not conn.presence(topic).active
    consumer = session.consumer(Queue(f"Consumer.A.{topic.name}"))
    assert conn.presence(topic).count == 1
    session.producer(topic).send("heard")
    assert consumer.receive(20) is not None


def test_consumers_on_another_artemis_node_count_until_it_dies():
    with Cluster("artemis") as cluster:
        near, far = cluster.brokers
        with amqfast.connect(near.url) as conn, amqfast.connect(far.url, reconnect=False) as other:
            live = conn.presence(Topic("news.a"))
            session = other.session()
            first = session.consumer(Topic("news.a"))
            session.consumer(Topic("news.>"))
            eventually(lambda: live.count == 2)
            late = conn.presence(Topic("news.a"))
            assert late.count == 2
            assert [each.network for each in conn.topology().snapshot().consumers] == [True, True]
            first.close()
            eventually(lambda: live.count == late.count == 1)
            far.kill()
            eventually(lambda: live.count == late.count == 0)
            assert not conn.presence(Topic("news.a")).active
