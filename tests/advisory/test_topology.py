import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import amqfast
from amqfast import Queue
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


def owned(snapshot, client_id):
    groups = snapshot.connections, snapshot.consumers, snapshot.producers, snapshot.destinations
    return [[each.destination for each in group if each.client_id == client_id] for group in groups]


def test_everything_is_joined_to_its_client(conn, connect, broker, name):
    other = connect(broker, client_id=name)
    session = other.session()
    temporary = session.temporary_queue()
    session.consumer(temporary)
    session.producer(temporary).send("Artemis lists a producer once it has sent")
    topology = conn.topology()
    before = topology.snapshot()
    assert owned(before, name) == [[None], [temporary], [temporary], [temporary]]
    assert len({each.address for each in before.consumers if each.client_id == name}) == 1

    session.consumer(name)
    eventually(lambda: Queue(name) in [each.destination for each in topology.snapshot().consumers])
    other.close()
    eventually(lambda: owned(topology.snapshot(), name)[:3] == [[], [], []])
    assert temporary not in [each.destination for each in topology.snapshot().destinations]
    assert owned(before, name)[1] == [temporary]
    with pytest.raises(AttributeError):
        before.consumers = ()


def test_the_last_picture_stands_until_the_new_one_is_complete(connect, broker, name):
    session = connect(broker, client_id=name).session()
    leaving = session.consumer(f"{name}.old")
    with Proxy(broker.url) as proxy:
        topology = connect(proxy.url).topology()
        proxy.refuse()
        proxy.cut()
        eventually(lambda: not topology.synced)
        leaving.close()
        session.consumer(f"{name}.new")
        stale = topology.snapshot()
        assert (stale.synced, owned(stale, name)[1]) == (False, [Queue(f"{name}.old")])
        proxy.resume()
        eventually(lambda: topology.synced)
        assert owned(topology.snapshot(), name)[1] == [Queue(f"{name}.new")]


def test_models_opened_under_churn_all_end_up_right(broker, name):
    def churn(conn, seed):
        chance, session, held = random.Random(seed), conn.session(), []
        for step in range(150):
            if held and chance.random() < 0.45:
                held.pop(chance.randrange(len(held)))[1].close()
            else:
                where = amqfast.Topic(f"{name}.{step % 7}")
                held.append((where.name, session.consumer(where)))
        return [where for where, _ in held]

    def consumers(topology):
        return sorted(each.name for each in owned(topology.snapshot(), name)[1])

    with (
        amqfast.connect(broker.url) as conn,
        amqfast.connect(broker.url, client_id=name) as other,
        ThreadPoolExecutor() as pool,
    ):
        churning = [pool.submit(churn, other, seed) for seed in range(2)]
        models = [conn.topology() for _ in range(4)]
        left = sorted(where for each in churning for where in each.result())
        eventually(lambda: all(consumers(model) == left for model in models))
