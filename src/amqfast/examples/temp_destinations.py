"""Print each temporary queue or topic as it is added and removed."""

import sys

import amqfast
from amqfast import advisory, examples
from amqfast.text import printable


def watch(conn: amqfast.Connection) -> None:
    temporary = "temp-queue://>,temp-topic://>"
    for event in conn.advisories(advisory.DestinationEvent, destination=temporary):
        match event:
            case advisory.DestinationAdded(name=name):
                print(f"Temporary Destination {printable(name)} Added.")
            case advisory.DestinationRemoved(name=name):
                print(f"Temporary Destination {printable(name)} Removed.")
            case advisory.Synced():
                print("Watching for temporary destinations.", file=sys.stderr)
            case advisory.Gap(reason=reason):
                print(f"Starting over: {printable(reason)}", file=sys.stderr)


def create(conn: amqfast.Connection) -> None:
    session = conn.session()
    for destination in (session.temporary_queue(), session.temporary_topic()):
        session.consumer(destination).close()  # Artemis announces a topic once it is used
        conn.delete(destination)
        print(f"Made and deleted {destination}")


@examples.program()
def main() -> None:
    parser = examples.parser(__doc__)
    parser.add_argument(
        "--create", action="store_true", help="make and delete one queue and one topic instead"
    )
    options = parser.parse_args()
    with amqfast.connect(options.url) as conn:
        (create if options.create else watch)(conn)


if __name__ == "__main__":
    main()
