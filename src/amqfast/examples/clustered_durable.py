"""Share one durable subscription between two Artemis nodes, which get its messages in turn."""

import argparse
import uuid

import amqfast
from amqfast.examples import program
from amqfast.testing import Cluster

MESSAGES = 10


def share(first_url: str, second_url: str) -> None:
    # The same client id and name on each node are what make it one subscription.
    client_id = f"clustered-example-{uuid.uuid4().hex[:8]}"
    topic = amqfast.Topic("amqfast.example.clustered")

    with (
        amqfast.connect(first_url, client_id=client_id) as first,
        amqfast.connect(second_url, client_id=client_id) as second,
    ):
        if {first.broker_kind, second.broker_kind} != {"artemis"}:
            raise amqfast.Unsupported("only an Artemis cluster can share a durable subscription")
        sessions = [first.session(), second.session()]
        with sessions[0].consumer(amqfast.Topic("activemq.notifications")) as notifications:
            consumers = [session.consumer(topic, durable="shared") for session in sessions]
            try:
                wait_for_remote_consumer(notifications, topic)
                producer = sessions[0].producer(topic)
                for number in range(MESSAGES):
                    producer.send(f"Message {number}")
                for number in range(MESSAGES):
                    print(f"Node {number % 2} got: {receive(consumers[number % 2]).body}")
            finally:
                for session, consumer in zip(sessions, consumers, strict=True):
                    consumer.close()
                    session.unsubscribe("shared")


def wait_for_remote_consumer(notifications: amqfast.Consumer, topic: amqfast.Topic) -> None:
    """Until the producer's node has heard of the other's consumer, it keeps every message."""
    wanted = {"_AMQ_NotifType": "CONSUMER_CREATED", "_AMQ_Address": topic.name, "_AMQ_Distance": 1}
    while not wanted.items() <= dict(receive(notifications).properties).items():
        pass


def receive(consumer: amqfast.Consumer) -> amqfast.Message:
    message = consumer.receive(timeout=20)
    if message is None:
        raise amqfast.Timeout("nothing came from the other node: are the two a cluster?")
    return message


@program()
def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("urls", nargs="*", metavar="URL", help="two nodes (default: start two)")
    arguments.add_argument("--url", action="append", default=[], help="the same, given twice")
    given = arguments.parse_args()
    urls = given.urls + given.url
    if len(urls) == 2:
        share(*urls)
    elif urls:
        arguments.error("give the URLs of two nodes, or none")
    else:
        print("Starting two Artemis nodes...")
        with Cluster("artemis", nodes=2) as cluster:
            share(*(broker.url for broker in cluster.brokers))


if __name__ == "__main__":
    main()
