"""Subscribe to a topic, go away, collect what was published meanwhile, and unsubscribe."""

import uuid

import amqfast
from amqfast.examples import parser, program


@program()
def main() -> None:
    url = parser(__doc__).parse_args().url
    # A real program keeps its client id for life. This one mustn't meet an earlier run's.
    client_id = f"durable-example-{uuid.uuid4().hex[:8]}"
    topic = amqfast.Topic("amqfast.example.durable")

    with amqfast.connect(url, client_id=client_id) as subscriber:
        subscriber.session().consumer(topic, durable="news")
        print(f"Subscribed to {topic} as {client_id}, and went away.")

    with amqfast.connect(url) as publisher:
        sent = publisher.session().producer(topic).send_many(f"News {n}" for n in (1, 2, 3))
        print(f"Published {len(sent)} messages while the subscriber was away.")

    with amqfast.connect(url, client_id=client_id) as subscriber:
        session = subscriber.session()
        with session.consumer(topic, durable="news") as consumer:
            for _ in sent:
                message = consumer.receive(timeout=10)
                if message is None:
                    raise amqfast.Timeout("the backlog didn't come")
                print(f"Collected: {message.body}")
        session.unsubscribe("news")
        print("Unsubscribed.")


if __name__ == "__main__":
    main()
