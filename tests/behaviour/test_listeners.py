import threading
import time

import pytest

import amqfast
from amqfast import RedeliveryPolicy
from tests.support.messages import (
    AT_ONCE,
    PATIENCE,
    bodies,
    bodies_in,
    dead_letter,
    fill,
    left_in,
    numbers,
)
from tests.support.waiting import eventually


@pytest.mark.newest
@pytest.mark.parametrize("prefetch", [0, 1000])
def test_a_listener_that_raises_on_one_message_of_ten(conn, session, name, caplog, prefetch):
    seen = []

    def listener(message):
        seen.append(message.body)
        if message.body == "3":
            raise ValueError("not three")

    ids = session.producer(name).send_many(numbers(10))
    policy = RedeliveryPolicy(2, delay=0.005)
    with session.consumer(name, listener=listener, redelivery=policy, prefetch=prefetch):
        eventually(lambda: "9" in seen)
    assert "".join(seen) == "012333456789"
    assert "ValueError: not three" in caplog.text
    assert "not three" in dead_letter(conn, ids[3]).properties["dlqDeliveryFailureCause"]
    assert left_in(conn, name) == []


def test_a_session_s_listeners_run_one_at_a_time(session, name):
    busy, overlaps = threading.Lock(), []

    def listener(message):
        alone = busy.acquire(blocking=False)
        time.sleep(0.001)
        overlaps.append(not alone)
        busy.release()

    for queue in f"{name}_a", f"{name}_b":
        session.consumer(queue, listener=listener)
    session.producer(f"{name}_a,{name}_b").send_many(numbers(10))
    eventually(lambda: len(overlaps) == 20)
    assert not any(overlaps)


def test_listeners_of_two_sessions_run_side_by_side(conn, session, name):
    meeting = threading.Barrier(3, timeout=PATIENCE)
    for queue in f"{name}_a", f"{name}_b":
        conn.session().consumer(queue, listener=lambda message: meeting.wait())
        session.producer(queue).send()
    assert meeting.wait() in range(3)


def test_a_listener_may_send_and_request(conn, session, name):
    server, results = conn.session(), []
    server.consumer(f"{name}_s", listener=lambda request: server.reply(request, request.body * 2))

    def listener(message):
        session.producer(f"{name}_out").send(session.request(f"{name}_s", message.body))
        results.append(message.body)

    session.consumer(name, listener=listener)
    session.producer(name).send("x")
    eventually(lambda: results)
    assert bodies(left_in(conn, f"{name}_out")) == ["xx"]


@pytest.mark.parametrize("scope", ["consumer", "session", "connection"])
def test_a_listener_may_close(connect, broker, conn, session, name, scope):
    seen = []

    def listener(message):
        {"consumer": consumer, "session": session, "connection": conn}[scope].close()
        seen.append(message.body)

    consumer = session.consumer(name, listener=listener)
    other = connect(broker)
    other.session().producer(name).send_many(numbers(3))
    assert eventually(lambda: seen) == ["0"]
    assert [(each.body, each.redelivered) for each in left_in(other, name)] == [
        ("1", False),
        ("2", False),
    ]


def test_closing_waits_for_the_running_listener(conn, session, name):
    started, finished = threading.Event(), []

    def listener(message):
        started.set()
        time.sleep(0.05)
        finished.append(message.body)

    session.producer(name).send_many(numbers(40))
    with session.consumer(name, listener=listener):
        assert started.wait(PATIENCE)
    assert finished
    assert finished + bodies(left_in(conn, name)) == numbers(40)


def test_a_transacted_listener_that_raises_is_rolled_back(conn, session, name):
    transacted, committed = conn.session(transacted=True), threading.Event()
    producer = transacted.producer(f"{name}_out")

    def listener(message):
        producer.send(str(message.delivery_count))
        if not message.redelivered:
            raise KeyError
        transacted.commit()
        committed.set()

    with transacted.consumer(name, listener=listener, redelivery=AT_ONCE):
        session.producer(name).send()
        assert committed.wait(PATIENCE)
    assert bodies(left_in(conn, f"{name}_out")) == ["2"]
    assert left_in(conn, name) == []


def test_a_listener_may_leave_acknowledging_to_another_thread(conn, name):
    session, held = conn.session("individual"), []
    session.producer(name).send_many(numbers(10))
    with session.consumer(name, listener=held.append, prefetch=2) as consumer:
        eventually(lambda: len(held) == 10)
        for message in held[1:]:
            message.ack()
        with pytest.raises(amqfast.Error, match="has a listener"):
            consumer.receive(0)
    assert bodies(left_in(conn, name)) == ["0"]


def test_a_listener_s_coroutine_that_never_ran_is_not_acknowledged(classic, name, caplog):
    async def handle(message):
        pass

    fill(classic, name, ["kept"])
    with amqfast.connect(classic.url) as connection:
        connection.session().consumer(name, listener=lambda message: handle(message))
        eventually(lambda: "only on an amqfast.aio connection" in caplog.text)
    assert bodies_in(classic, name) == ["kept"]
