"""Send `Alive` to the topic HEART-BEAT-CHANNEL, but only while someone listens."""

import math
import time

import amqfast
from amqfast import examples

CHANNEL = amqfast.Topic("HEART-BEAT-CHANNEL")


@examples.program()
def main() -> None:
    parser = examples.parser(__doc__)
    parser.add_argument("--interval", type=float, default=1, help="seconds between beats")
    options = parser.parse_args()
    if not 0 < options.interval < math.inf:
        parser.error("--interval must be a positive number of seconds")

    with amqfast.connect(options.url) as conn:
        listeners = conn.presence(CHANNEL)
        producer = conn.session().producer(CHANNEL)
        while True:
            if not listeners.active:
                print(f"Nobody listens to {CHANNEL.name}; waiting.")
                listeners.wait()
            producer.send("Alive", persistent=False)
            print("Alive")
            time.sleep(options.interval)


if __name__ == "__main__":
    main()
