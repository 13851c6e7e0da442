"""Threads that share a consumer in the default mode."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import amqfast
from tests.support.messages import PATIENCE, bodies, left_in, numbers


def test_one_threads_request_does_not_acknowledge_anothers_message(broker, name):
    with amqfast.connect(broker.url) as conn, ThreadPoolExecutor(1) as worker:
        session = conn.session()
        session.producer(name).send_many(numbers(4))
        with suppress(RuntimeError), session.consumer(name, prefetch=1) as consumer:
            assert worker.submit(consumer.receive, PATIENCE).result().body == "0"
            assert bodies(consumer.receive(PATIENCE) for _ in range(3)) == ["1", "2", "3"]
            raise RuntimeError
        assert bodies(left_in(conn, name)) == ["0", "3"]


def test_what_an_ended_thread_had_is_acknowledged_at_the_next_request(broker, name):
    with amqfast.connect(broker.url) as conn:
        session = conn.session()
        session.producer(name).send_many(numbers(2))
        with suppress(RuntimeError), session.consumer(name) as consumer:
            thread = threading.Thread(target=consumer.receive, args=[PATIENCE])
            thread.start()
            thread.join()
            assert consumer.receive(PATIENCE).body == "1"
            raise RuntimeError
        assert bodies(left_in(conn, name)) == ["1"]
