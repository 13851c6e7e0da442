"""Links that are cut, go silent, or leave a ghost behind."""

import logging
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

import amqfast
from tests.resilience.helpers import reconnect, take_down, takes
from tests.support.messages import (
    bodies,
    bodies_in,
    fill,
    left_in,
)
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


def test_random_cuts_under_ten_thousand_messages(connect, broker, proxy, name):
    total, chance = 10_000, random.Random(1)
    live = connect(proxy).session().consumer(name)
    connection = connect(proxy)
    producer = connection.session().producer()

    in_doubt = set()

    def confirmed(batch, queue):
        try:
            return producer.send_many(batch, destination=queue)
        except amqfast.OutcomeUnknown:
            return None

    def send(start):
        numbers = [str(number) for number in range(start, start + 100)]
        for queue in [name, f"{name}.kept"] if start % 1000 == 0 else [name]:
            while not confirmed(numbers[:-2], queue):
                in_doubt.update(numbers[:-2])
            for number in numbers[-2:]:
                producer.send(number, destination=queue)
        if start % 400 == 0:
            proxy.cut_after(chance.randrange(20_000), chance.choice(["up", "down"]))

    seen, doubled = set(), set()
    with ThreadPoolExecutor(3) as pool:
        sending = pool.map(send, range(0, total, 100))
        while len(seen) < total:
            batch = live.receive_batch(50, 30)
            assert batch
            for message in batch:
                if message.body in seen and not message.redelivered:
                    doubled.add(message.body)
                seen.add(message.body)
        list(sending)
    assert seen == set(map(str, range(total)))
    assert proxy.accepted > 10
    kept = bodies_in(broker, f"{name}.kept")
    assert len(set(kept)) == 1000
    doubled |= {body for body, count in Counter(kept).items() if count > 1}
    assert doubled <= in_doubt
    assert broker.kind == "artemis" or not in_doubt


def test_a_send_whose_answer_is_lost_is_stored_once(connect, broker, proxy, name):
    connection = connect(proxy)
    producer = connection.session().producer(name)
    proxy.cut_after(1, "down")
    first = producer.send("single")
    proxy.hold("down")
    direct = connect(broker).session()
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(producer.send_many, ["in a", "batch"])
        eventually(lambda: len(list(direct.browse(name))) == 3)
        proxy.cut()
        proxy.resume()
        with pytest.raises(amqfast.OutcomeUnknown) if broker.kind == "artemis" else nullcontext():
            sending.result()
    assert connection.stats.reconnects == 2
    stored = left_in(broker, name)
    assert (stored[0].id, [each.body for each in stored]) == (first, ["single", "in a", "batch"])


def test_a_repeat_of_a_consumed_message_is_not_delivered_again(connect, broker, proxy, name):
    consumer = connect(broker).session(ack="individual").consumer(name)
    producer = connect(proxy).session().producer(name)
    proxy.hold("down")
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(producer.send, "once")
        consumer.receive(20).ack()
        proxy.cut_client()
        proxy.resume()
        sending.result()
    producer.send("next")
    assert consumer.receive(20).body == "next"


def test_acknowledging_across_a_cut_is_harmless(connect, broker, proxy, name):
    fill(broker, name, ["acked late", "never acked"])
    connection = connect(proxy)
    consumer = connection.session(ack="individual").consumer(name)
    late, _ = consumer.receive(20), consumer.receive(20)
    reconnect(connection, proxy.cut)
    late.ack()
    fill(broker, name, ["new"])
    messages = {each.body: each for each in [consumer.receive(20), consumer.receive(20)]}
    assert {body: each.redelivered for body, each in messages.items()} == {
        "never acked": True,
        "new": False,
    }


def test_lost_links_dead_letter_nothing(connect, broker, proxy, name):
    sent = [str(number) for number in range(30)]
    fill(broker, name, sent)
    connection = connect(proxy)
    consumer = connection.session().consumer(name)
    received = []
    for _ in range(14):  # Artemis gives up on a message after ten deliveries
        received.append(consumer.receive(20).body)
        connection.ping()
        reconnect(connection, proxy.cut)
    received += [consumer.receive(20).body for _ in sent[14:]]
    assert sorted(received) == sorted(sent)


def test_a_durable_subscriber_gets_past_its_ghost(connect, broker, proxy, name):
    topic = amqfast.Topic(name)
    connection = connect(proxy, client_id=name, inactivity_timeout=1.5)
    consumer = connection.session().consumer(topic, durable="feed")
    fill(broker, topic, ["before"])
    assert consumer.receive(20).body == "before"
    proxy.cut_client()
    fill(broker, topic, ["during", "the", "gap"])
    assert bodies(consumer.receive(30) for _ in range(3)) == ["during", "the", "gap"]


@pytest.mark.parametrize("cut", ["cut", "cut_client"])
def test_a_temporary_queue_outlives_its_link(connect, broker, proxy, name, cut):
    connection = connect(proxy, inactivity_timeout=1.5)
    session = connection.session()
    queue = session.temporary_queue()
    consumer = session.consumer(queue)
    reconnect(connection, getattr(proxy, cut))
    connection.ping()
    eventually(lambda: proxy.links == 1)
    fill(broker, queue, ["a", "b"])
    assert bodies([consumer.receive(10), consumer.receive(10)]) == ["a", "b"]


def test_a_request_in_flight_fails_promptly_and_the_next_works(connect, broker, proxy, name):
    server = connect(broker).session()
    requests = server.consumer(name)
    session = connect(proxy).session()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(session.request, name, "first")
        requests.receive(20)
        proxy.cut()
        assert isinstance(asking.exception(10), amqfast.ConnectionLost)
        asking = pool.submit(session.request, name, "second")
        server.reply(requests.receive(20), "answer")
        assert asking.result(20).body == "answer"


def test_an_interrupted_transaction_is_rolled_back(connect, broker, proxy, name):
    fill(broker, name, ["in"])
    connection = connect(proxy)
    session = connection.session(transacted=True)
    consumer, producer = session.consumer(name), session.producer(f"{name}.out")
    consumer.receive(20)
    producer.send("dropped")
    reconnect(connection, proxy.cut)
    with pytest.raises(amqfast.TransactionRolledBack):
        session.commit()
    assert consumer.receive(20).redelivered
    producer.send("kept")
    session.commit()
    assert bodies_in(broker, f"{name}.out") == ["kept"]


def test_an_unanswered_commit_has_an_unknown_outcome(connect, proxy, name):
    session = connect(proxy).session(transacted=True)
    session.producer(name).send("x")
    proxy.cut_after(1, "down")
    with pytest.raises(amqfast.OutcomeUnknown):
        session.commit()


@pytest.mark.parametrize("method", ["send", "send_many"])
def test_a_send_that_was_never_written_is_not_sent_later(
    connect, classic, classic_proxy, name, method
):
    connection = connect(classic_proxy)
    producer = connection.session().producer(name)
    take_down(classic_proxy, connection)
    with takes(0.1, 5), pytest.raises(amqfast.SendTimeout, match="was not sent") as caught:
        getattr(producer, method)(["timed out"], timeout=0.1)
    assert not caught.value.may_have_been_sent
    assert str(classic_proxy.port) in str(caught.value)
    classic_proxy.resume()
    producer.send("later")
    assert bodies_in(classic, name) == ["later"]


def test_a_black_hole_is_noticed_and_left(connect, classic_proxy, name):
    connection = connect(classic_proxy, inactivity_timeout=1)
    session = connection.session()
    producer, consumer = session.producer(name), session.consumer(name)
    classic_proxy.silence()
    with pytest.raises(amqfast.SendTimeout, match="may have been sent"):
        producer.send("x", timeout=0.1)
    eventually(lambda: connection.state == "reconnecting")
    assert "sent nothing" in str(connection.last_error)
    classic_proxy.resume()
    producer.send("y")
    assert "y" in (consumer.receive(20).body for _ in range(2))


def test_without_reconnect_every_waiter_raises(connect, classic_proxy, name):
    connection = connect(classic_proxy, reconnect=False)
    session = connection.session()
    with ThreadPoolExecutor(2) as pool:
        waiters = [pool.submit(session.consumer(name).receive), pool.submit(connection.wait_closed)]
        classic_proxy.cut()
        assert all(isinstance(each.exception(10), amqfast.ConnectionLost) for each in waiters)
    assert (connection.state, classic_proxy.accepted) == ("failed", 1)


def test_a_busy_handler_costs_no_reconnect(connect, classic, artemis, name):
    """It sleeps and then computes, for three inactivity periods in all."""
    handled = []

    def handle(message):
        time.sleep(1.5)
        until = time.monotonic() + 1.5
        while time.monotonic() < until:
            sum(range(1000))
        handled.append(message.delivery_count)

    connections = [connect(each, inactivity_timeout=1) for each in (classic, artemis)]
    for connection in connections:
        session = connection.session()
        session.producer(name).send("x")
        session.consumer(name, listener=handle)
    eventually(lambda: len(handled) == 2)
    assert handled == [1, 1]
    assert [(each.stats.reconnects, each.stats.received) for each in connections] == [(0, 1)] * 2


def test_a_log_handler_may_send_on_the_connection_that_logs(connect, classic, classic_proxy, name):
    connection = connect(classic_proxy)
    producer = connection.session().producer(name)
    handler, logger = logging.Handler(), logging.getLogger("amqfast")
    sent = []
    handler.emit = lambda record: sent.append(producer.send(record.getMessage()))
    logger.addHandler(handler)
    try:
        classic_proxy.cut()
        eventually(lambda: sent)
    finally:
        logger.removeHandler(handler)
    assert "lost the link" in left_in(classic, name)[0].body


def test_copies_of_one_id_in_artemis_dead_letter_queue_survive_a_cut(connect, artemis, name):
    with Proxy(artemis.url) as proxy:
        conn = connect(proxy)
        session = conn.session()
        subscribers = [session.consumer(f"topic://{name}") for _ in range(3)]
        session.producer(f"topic://{name}").send("x", properties={"test": name})
        for subscriber in subscribers:
            subscriber.receive(30).reject(redeliver=False)
        dead = session.consumer("DLQ", selector=f"test = '{name}'")
        eventually(lambda: conn.stats.received == 6)
        dead.receive(30).ack()
        conn.ping()
        proxy.cut()
        eventually(lambda: conn.stats.reconnects)
        assert [dead.receive(30).redelivered for _ in range(2)] == [True, True]
