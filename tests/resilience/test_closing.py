"""Closing takes bounded time, and leaves nothing behind."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import amqfast
from tests.resilience.helpers import reconnect, take_down, takes
from tests.support.messages import (
    bodies_in,
    fill,
)
from tests.support.waiting import eventually


def our_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("amqfast")}


@pytest.fixture(autouse=True)
def leaves_no_thread():
    before = our_threads()
    yield
    eventually(lambda: our_threads() <= before)


def test_closing_twice_and_from_several_threads(connect, classic, name):
    connection = connect(classic)
    consumer = connection.session().consumer(name)
    with ThreadPoolExecutor(4) as pool:
        reading = pool.submit(list, consumer)
        list(pool.map(lambda _: connection.close(), range(3)))
        assert reading.result(10) == []
    connection.close()
    assert connection.state == "closed"
    with pytest.raises(amqfast.Closed):
        connection.session()


def test_closing_inside_a_listener(connect, broker, name):
    fill(broker, name, ["first", "second"])
    connection = connect(broker)
    with takes(0, 8):
        connection.session().consumer(name, listener=lambda _: connection.close())
        connection.wait_closed()
    assert bodies_in(broker, name) == ["second"]


def test_closing_during_back_off(connect, classic_proxy, name):
    connection = connect(f"{classic_proxy.url}?initialReconnectDelay=5000")
    connection.session().consumer(name, listener=print)
    take_down(classic_proxy, connection)
    with takes(0, 2.4):
        connection.close()


def test_closing_on_a_dead_link_says_what_was_lost(connect, classic_proxy, name):
    connection = connect(f"{classic_proxy.url}?jms.closeTimeout=300")
    producer = connection.session().producer(name)
    classic_proxy.silence()
    producer.send("x", persistent=False)
    with takes(0.3, 5), pytest.raises(amqfast.ConnectionLost, match="1 buffered message"):
        connection.close()
    assert connection.state == "closed"


def test_closing_waits_for_a_reconnect_to_flush(connect, classic, classic_proxy, name):
    connection = connect(classic_proxy)
    producer = connection.session().producer(name)
    take_down(classic_proxy, connection)
    producer.send("buffered", persistent=False)
    threading.Timer(0.05, classic_proxy.resume).start()
    connection.close()
    assert bodies_in(classic, name) == ["buffered"]


def test_no_reference_or_descriptor_outlives_a_connection(connect, classic_proxy, name):
    def use():
        connection = connect(classic_proxy, on_state=id)
        session = connection.session()
        consumer = session.consumer(name)
        session.consumer(session.temporary_queue(), listener=id)
        session.producer(name).send_many(["a", "b"])
        reconnect(connection, classic_proxy.cut)
        consumer.receive(20)
        connection.close()
        eventually(lambda: not classic_proxy.links)
        return weakref.ref(session._scope), weakref.ref(consumer._scope)

    def descriptors():
        process = psutil.Process()
        return process.num_handles() if psutil.WINDOWS else process.num_fds()

    use()
    before = descriptors()
    references = [reference for _ in range(5) for reference in use()]
    eventually(lambda: descriptors() <= before)
    eventually(lambda: gc.collect() >= 0 and not any(each() for each in references))


def test_an_idle_connection_does_not_spin(program, classic):
    child = program(
        """
        async with connect(url) as connection:
            session = await connection.session()
            await session.consumer(name, listener=print)
            consumer = await session.consumer(name)
            start = time.process_time()
            await consumer.receive(1)
            print(time.process_time() - start)
        """,
        classic.url,
    )
    assert float(child.communicate(timeout=30)[0]) < 0.05
