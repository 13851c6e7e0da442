"""Programs that end, fork, or get a signal."""

import signal
import subprocess
import sys

import pytest

from tests.resilience.helpers import takes
from tests.support.messages import (
    bodies_in,
    fill,
    left_in,
)
from tests.support.waiting import eventually

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")
aio_only = pytest.mark.parametrize("front", ["aio"])
blocking_only = pytest.mark.parametrize("front", ["blocking"])

SEND = """
connection = await connect(url)
producer = await (await connection.session()).producer(name)
for number in range(2000):
    await producer.send(f"{number:500}", persistent=False)
"""


def finish(child):
    output, errors = child.communicate(timeout=60)
    assert child.returncode == 0, errors
    return output, errors


def numbers(broker, name):
    return [int(body) for body in bodies_in(broker, name)]


@pytest.mark.parametrize("last", ["await connection.close()", "", "sys.exit()"])
def test_a_script_that_ends_at_once_loses_nothing(program, classic, name, last):
    assert finish(program(SEND + last, classic.url)) == ("", "")
    assert numbers(classic, name) == list(range(2000))


@aio_only
@pytest.mark.parametrize(
    "ending",
    [
        "loop.run_until_complete(main())",
        "loop.run_until_complete(main()); loop.close()",
        "import threading; threading.Thread(target=loop.run_forever, daemon=True).start();"
        " asyncio.run_coroutine_threadsafe(main(), loop).result()",
    ],
    ids=["stopped", "closed", "on a thread"],
)
def test_a_loop_that_ends_without_asyncio_run(program, classic, name, ending):
    url = f"{classic.url}?socketBufferSize=65536&jms.producerWindowSize=9000000"
    _, errors = finish(program(SEND, url, f"loop = asyncio.new_event_loop(); {ending}"))
    assert "buffered" not in errors
    assert numbers(classic, name) == list(range(2000))


def test_a_script_is_told_what_could_not_be_flushed(program, classic_proxy):
    child = program(
        """
        producer = await (await (await connect(url)).session()).producer(name)
        input("ready\\n")
        await producer.send("x", persistent=False)
        """,
        f"{classic_proxy.url}?jms.closeTimeout=200",
    )
    child.stdout.readline()
    classic_proxy.silence()
    assert "1 buffered messages may not have arrived" in child.communicate("\n", timeout=30)[1]


WAITS = {
    "connect": "",
    "receive": "await consumer.receive()",
    "back-off": "await producer.send('x', persistent=False); await consumer.receive()",
    "send": "await producer.send('x')",
}


@posix
@pytest.mark.parametrize("wait", WAITS)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_ends_every_wait(program, classic, classic_proxy, name, wait, number):
    fill(classic, name, ["unfinished"])
    if wait == "connect":
        classic_proxy.silence()
    child = program(
        f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))
        session = await (await connect(url)).session(ack="individual")
        consumer, producer = await session.consumer(name), await session.producer(name + ".out")
        await consumer.receive()
        input("ready\\n")
        print("waiting")
        {WAITS[wait]}
        """,
        classic_proxy.url,
    )
    if wait == "connect":
        eventually(lambda: classic_proxy.accepted)
    else:
        child.stdout.readline()
        if wait == "back-off":
            classic_proxy.refuse()
            classic_proxy.cut()
        elif wait == "send":
            classic_proxy.hold("down")
        print(file=child.stdin, flush=True)
        child.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):  # it has reached its wait
            child.wait(0.1)
    with takes(0, 2.9):
        child.send_signal(number)
        assert child.wait(30) == (3 if number == signal.SIGTERM else -signal.SIGINT)
    classic_proxy.cut()
    message = eventually(lambda: left_in(classic, name))[0]
    assert (message.body, message.redelivered) == ("unfinished", wait != "connect")


@posix
@blocking_only
@pytest.mark.parametrize("then", ["None", "sys.exit()"])
def test_closing_in_a_signal_handler_acknowledges_nothing_unfinished(program, classic, name, then):
    fill(classic, name, ["finished", "unfinished"])
    body = f"""
        connection = connect(url)
        signal.signal(signal.SIGTERM, lambda *_: (connection.close(), {then}))
        for message in connection.session().consumer(name):
            if message.body == "unfinished":
                signal.raise_signal(signal.SIGTERM)
        """
    finish(program(body, classic.url))
    assert bodies_in(classic, name) == ["unfinished"]


@posix
@blocking_only
def test_a_connection_survives_interrupts_at_any_point(program, classic, name):
    body = """
        import logging, random
        logging.disable()
        def interrupt(*_):
            if armed:
                raise KeyboardInterrupt
        armed, chance, sent, seen = False, random.Random(1), set(), set()
        signal.signal(signal.SIGALRM, interrupt)
        session = connect(url + "?initialReconnectDelay=1&maxReconnectDelay=1").session()
        consumer, producer = session.consumer(name), session.producer(name)
        for number in range(300):
            try:
                armed = True
                signal.setitimer(signal.ITIMER_REAL, chance.uniform(1e-5, 1e-3))
                sent.add(producer.send(str(number)))
                consumer.receive(0.001)
                armed = False
            except KeyboardInterrupt:
                armed = False
        last = producer.send("last", timeout=20)
        while consumer.receive(20).id != last:
            pass
        print("alive")
        """
    assert finish(program(body, classic.url))[0] == "alive\n"


@posix
def test_a_forked_child_can_neither_use_nor_harm_the_connection(program, classic, name):
    body = """
        connection = await connect(url)
        producer = await (await connection.session()).producer(name)
        for _ in range(3):
            await producer.send("before", persistent=False)
        if os.fork() == 0:
            try:
                await producer.send("child")
            except amqfast.Error as error:
                print(error)
            await connection.close()
            with amqfast.connect(url) as own:
                own.session().producer(name + ".own").send("own")
            os._exit(0)
        os.wait()
        await producer.send("after")
        print(connection.stats.reconnects)
        """
    output, _ = finish(program(body, classic.url))
    assert output == "a connection doesn't survive fork: connect in the child process\n0\n"
    assert sorted(bodies_in(classic, name)) == ["after"] + ["before"] * 3
    assert bodies_in(classic, f"{name}.own") == ["own"]


@posix
def test_a_forked_child_does_not_keep_a_dead_parents_link_open(program, classic_proxy):
    body = """
        await connect(url)
        if os.fork() == 0:
            input("ready\\n")
        os._exit(0)
        """
    child = program(body, classic_proxy.url)
    child.stdout.readline()
    assert eventually(lambda: classic_proxy.links == 0, timeout=10)


@posix
@blocking_only
def test_a_multiprocessing_worker_flushes_at_its_end(program, classic, name):
    body = """
        import multiprocessing
        def work():
            producer = connect(url).session().producer(name)
            for number in range(2000):
                producer.send(str(number), persistent=False)
        multiprocessing.get_context("fork").Process(target=work).start()
        """
    finish(program(body, classic.url))
    assert numbers(classic, name) == list(range(2000))


@aio_only
def test_a_blocked_event_loop_costs_a_reconnect_and_is_named(program, classic, classic_proxy, name):
    fill(classic, name, ["first", "second"])
    body = """
        async with connect(url, inactivity_timeout=0.5) as connection:
            consumer = await (await connection.session()).consumer(name)
            print((await consumer.receive()).body)
            input()
            print((await consumer.receive()).body)
            await connection.ping()
        """
    child = program(body, classic_proxy.url)
    assert child.stdout.readline() == "first\n"
    eventually(lambda: classic_proxy.links == 0)
    output, errors = child.communicate("\n", timeout=30)
    assert output == "second\n"
    assert "the event loop was blocked" in errors
