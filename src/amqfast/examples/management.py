"""Send a message, count it, remove it by its id, and find the queue empty."""

import uuid

import amqfast
from amqfast.examples import parser, program


@program()
def main() -> None:
    url = parser(__doc__).parse_args().url
    queue = amqfast.Queue(f"amqfast.example.management.{uuid.uuid4().hex[:8]}")

    with amqfast.connect(url) as conn:
        session = conn.session()
        management = conn.management()

        with session.producer(queue) as producer:
            message_id = producer.send("This is a text message")
        print(f"Sent {message_id} to {queue}.")
        try:
            print(f"Message count: {management.message_count(queue)}")
            print(f"Removed by id: {management.remove_message(queue, message_id)}")
            print(f"Message count: {management.message_count(queue)}")
            with session.consumer(queue) as consumer:
                print(f"Received: {consumer.receive(timeout=0.5)}")
        finally:
            conn.delete(queue)


if __name__ == "__main__":
    main()
