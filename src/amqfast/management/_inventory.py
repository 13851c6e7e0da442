"""What Classic has now, as its advisories replay it."""

from typing import TYPE_CHECKING

from amqfast._core.mailbox import Mailbox
from amqfast.advisory import Event, events
from amqfast.advisory._interest import Interest, Kind
from amqfast.advisory._watch import Watch
from amqfast.destinations import Destination, Queue, Topic
from amqfast.management._records import Subscription

if TYPE_CHECKING:
    from amqfast._core.connection import Connection


async def queue_names(connection: "Connection") -> list[str]:
    exists = {
        event.destination.name: isinstance(event, events.DestinationAdded)
        for event in await _replay(connection, events.DestinationEvent, Queue(">"))
        if isinstance(event, events.DestinationEvent)
    }
    return [name for name in exists if exists[name]]


async def active_subscriptions(connection: "Connection") -> list[Subscription]:
    active: dict[str, Subscription] = {}
    for event in await _replay(connection, events.ConsumerEvent, Topic(">")):
        if isinstance(event, events.ConsumerStarted) and event.durable:
            active[event.consumer_id] = Subscription(
                event.destination.name, event.client_id, event.durable, event.selector, active=True
            )
        elif isinstance(event, events.ConsumerStopped):
            active.pop(event.consumer_id, None)
    return list(active.values())


async def _replay(connection: "Connection", kind: Kind, where: Destination) -> list[Event]:
    """The events up to `Synced`. What changes during the replay is among them."""
    mailbox: Mailbox[Event] = Mailbox(connection.engine.guard)
    watch = await Watch(connection, Interest([kind], where), mailbox).open()
    replayed: list[Event] = []
    while (event := mailbox.take()) is not None:
        if isinstance(event, events.Gap):
            replayed.clear()
        replayed.append(event)
    watch.begin_closing()
    return replayed
