import pytest

from amqfast.testing import JDBC, Cluster, User
from tests.testing import jms

LOGIN = ("ann", "secret")


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_messages_cross_to_the_node_that_has_a_consumer(kind):
    with Cluster(kind, users=[User(*LOGIN)]) as cluster:
        near, far = cluster.brokers
        assert cluster.url == f"failover:({near.url},{far.url})?randomize=false"
        with jms.session(near.url, *LOGIN) as sending, jms.session(far.url, *LOGIN) as receiving:
            consumer = receiving.createConsumer(receiving.createQueue("across"))
            producer = sending.createProducer(sending.createQueue("across"))
            # Word of the consumer takes a moment to reach the other node.
            for _ in range(200):
                producer.send(sending.createTextMessage("hello"))
                if message := consumer.receive(100):
                    break
            assert message.getText() == "hello"


@pytest.mark.parametrize(
    ("kind", "store"), [("classic", None), ("classic", JDBC()), ("artemis", None)], ids=str
)
def test_the_standby_takes_over_the_store(kind, store):
    with Cluster(kind, shared_store=True, store=store) as pair:
        master, standby = pair.brokers
        jms.send(pair.url, "kept", "hello")
        with pytest.raises(jms.refused(), match="refused"):
            jms.receive(standby.url, "kept")
        master.kill()
        standby.wait_ready()
        assert jms.receive(standby.url, "kept") == "hello"
        if store is None:  # on H2, a standby takes 4 s to start
            pair.start()
            standby.stop()
            master.wait_ready()


def test_one_node_is_no_cluster():
    with pytest.raises(ValueError, match="at least 2"):
        Cluster(nodes=1)
