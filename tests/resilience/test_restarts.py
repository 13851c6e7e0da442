"""Brokers that stop or crash."""

import threading
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest

import amqfast
from amqfast.testing import Broker, Cluster
from tests.support.messages import (
    bodies,
    bodies_in,
    left_in,
)
from tests.support.waiting import eventually


class Client:
    """One consumer of each kind, one that is closed, and a producer that never rests."""

    def __init__(self, connection, label):
        self.connection, self.session = connection, connection.session()
        self.heard, self.stream, self.sent = SimpleQueue(), f"{label}.stream", 0
        options = {
            amqfast.Queue(f"{label}.queue"): {},
            amqfast.Queue(f"{label}.pulled"): {"prefetch": 0},
            amqfast.Topic(f"{label}.topic"): {},
            amqfast.Topic(f"{label}.durable"): {"durable": "feed"},
            self.session.temporary_queue(): {},
            self.session.temporary_topic(): {},
        }
        for destination, extra in options.items():
            self.session.consumer(destination, listener=self.heard.put, **extra)
        self.destinations = list(options)
        self.closed = amqfast.Queue(f"{label}.closed")
        self.session.consumer(self.closed, listener=self.heard.put).close()

    def keep_sending(self, over):
        producer = self.session.producer(self.stream)
        while not over.wait(0.002):
            producer.send(str(self.sent))
            self.sent += 1

    def hears_once(self, word):
        with self.session.producer() as producer:
            for destination in [self.closed, *self.destinations]:
                producer.send(word, destination=destination)
        messages = [self.heard.get(timeout=30) for _ in self.destinations]
        assert bodies(messages) == [word] * len(self.destinations)
        assert {message.destination for message in messages} == set(self.destinations)


@pytest.mark.timeout(400)
@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_five_restarts(kind, both_fronts):
    over = threading.Event()
    with Broker(kind) as broker, ThreadPoolExecutor(2) as pool:
        connections = both_fronts(f"{broker.url}?maxReconnectDelay=100")
        clients = [Client(each, f"front{index}") for index, each in enumerate(connections)]
        senders = [pool.submit(client.keep_sending, over) for client in clients]
        try:
            for restart, end in enumerate([broker.stop, broker.kill] * 2 + [broker.kill], 1):
                end()
                broker.start()
                for client in clients:
                    client.hears_once(f"restart {restart}")
        finally:
            over.set()
        for client, sender in zip(clients, senders, strict=True):
            sender.result()
            client.connection.close()
            assert client.connection.stats.reconnects >= 5
            assert client.heard.empty()
            assert bodies_in(broker, client.stream) == [str(n) for n in range(client.sent)]
            assert len(left_in(broker, client.closed)) == 5


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_a_cluster_spreads_its_clients_and_tells_them_where_to_go(kind, both_fronts, name):
    steering = {"updateClusterClients": True, "rebalanceClusterClients": True}
    with Cluster(kind, connector_options=steering) as cluster:
        first, second = cluster.brokers
        connections = []

        def someone_was_moved():
            connections.extend(both_fronts(f"failover:({first.url})"))
            for connection in connections:
                connection.ping()
            return second.url in [connection.url for connection in connections]

        eventually(someone_was_moved)
        first.kill()
        for connection in connections:
            connection.session().producer(name).send("x")
            assert connection.url == second.url
            connection.close()
