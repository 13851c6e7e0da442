"""Events from Classic's advisory topics.

One subscription takes them all, with asynchronous dispatch and a bounded window, so a watcher that
stops reading blocks no thread of the broker and pins little of its memory. The price is that
answers overtake advisories, and that the broker may evict advisories without a word once the window
is full. Markers solve both: a pull on an idle consumer comes back empty *in line* with the
advisories, and so shows what the broker had sent when it read the pull.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from amqfast._core.operations import Completion, Operation
from amqfast._core.sink import Tap
from amqfast._core.subscription import Subscription
from amqfast._wire import structures as wire
from amqfast.advisory import events, topics
from amqfast.advisory._classic_tap import ClassicTap
from amqfast.advisory._feed import AdvisoriesDenied, Feed
from amqfast.advisory._interest import Interest, Kind
from amqfast.destinations import Destination, Queue, TemporaryQueue, TemporaryTopic, Topic
from amqfast.errors import AdvisoriesUnavailable, PermissionDenied, Timeout

# The broker reads no acknowledgements during a replay, so the window starts out without a limit.
_REPLAY_WINDOW = 1 << 30
WINDOW = 64_000
_MARKERS_PER_WINDOW = 8
_MARKER_PATIENCE = 0.5

_EVERYTHING = Topic(f"{topics.PREFIX}>")
# Matches nothing, and only those who may read every advisory topic may read it.
_NOTHING = Topic(f"{topics.PREFIX}amqfast.>")
_ANYWHERE = (Queue(">"), Topic(">"), TemporaryQueue(">"), TemporaryTopic(">"))
# These name the owner of everything else, and end what the broker announces no stop for.
_CONTEXT = (topics.connection_topic(), *map(topics.destination_topic, _ANYWHERE[2:]))

_FIXED: dict[Kind, Topic] = {
    events.ConnectionEvent: topics.connection_topic(),
    events.MasterBroker: topics.master_broker_topic(),
    events.BridgeEvent: topics.network_bridge_topic(),
    events.ForwardFailed: topics.forward_failure_topic(),
}
_BY_DESTINATION: dict[Kind, Callable[[Destination], Topic]] = {
    events.DestinationEvent: topics.destination_topic,
    # A wildcard or composite consumer is announced under its own spelling alone.
    events.ConsumerEvent: lambda where: topics.consumer_topic(type(where)(">")),
    events.VirtualConsumerEvent: lambda where: topics.virtual_consumer_topic(type(where)(">")),
    events.ProducerEvent: topics.producer_topic,
    events.MessageDelivered: topics.delivered_topic,
    events.MessageDispatched: topics.dispatched_topic,
    events.MessageConsumed: topics.consumed_topic,
    events.MessageDiscarded: topics.discarded_topic,
    events.MessageExpired: topics.expired_topic,
    events.MessageDeadLettered: topics.dead_lettered_topic,
    events.NoConsumer: topics.no_consumer_topic,
    events.SlowConsumer: topics.slow_consumer_topic,
    events.FastProducer: topics.fast_producer_topic,
    events.DestinationFull: topics.full_topic,
}


def _topics_for(interest: Interest) -> Iterator[Topic]:
    """Spelled so that the broker replays them, which it doesn't for `ActiveMQ.Advisory.>`."""
    wants = interest.wants
    yield from (topic for family, topic in _FIXED.items() if wants(family))
    places = _ANYWHERE if interest.destination is None else interest.destination.members
    for family, topic_for in _BY_DESTINATION.items():
        if wants(family):
            yield from map(topic_for, places)
    if interest.destination is None and wants(events.ProducerEvent):
        yield topics.producer_topic(None)
    if events.UnknownAdvisory in interest.named:
        yield _EVERYTHING


def _composite(members: list[Topic]) -> Topic:
    """Even of one: subscribing to a composite creates no topic, so it needs no right to."""
    return Topic(",".join(topic.name for topic in members) + ",")


class _Marker(Tap):
    on_return: Callable[[], None]

    def exhausted(self) -> None:
        self.on_return()


class ClassicFeed(Feed):
    async def replay(self) -> None:
        wanted = list(dict.fromkeys(_topics_for(self.interest)))
        context = [topic for topic in _CONTEXT if topic not in wanted]
        if events.UnknownAdvisory in self.interest.kinds:
            context.append(_EVERYTHING)
        try:
            marker = await self._idle_consumer(_NOTHING)
            readable = wanted + context
        except AdvisoriesDenied:
            readable = await self._readable(wanted, context)
            marker = await self._idle_consumer(readable[0])
        self._marker = marker.sink.info
        self._marks: deque[int] = deque()  # what had been acknowledged as each marker left
        self._confirmed = 0
        self._replayed: Completion[None] = Completion()

        info = self._describe(_composite(readable), _REPLAY_WINDOW, None)
        self._tap = tap = ClassicTap(self.engine.hub, info, self.ledger, self._at_milestone)
        await self.subscribe(tap)
        if tap.arrived:
            self.flowing.succeed(None)
        tap.milestone = tap.arrived + 1
        await self._await_replay()
        if self._replayed.done and not tap.arrived and topics.connection_topic() in readable:
            raise AdvisoriesUnavailable(
                "the broker sends no advisories, not even about this connection:"
                ' set advisorySupport="true" on its <broker> element'
            )
        self._replayed.succeed(None)
        self._narrow_window()

    def _describe(self, topic: Topic, prefetch: int, selector: str | None) -> wire.ConsumerInfo:
        info = self.session.describe(_NOTHING, {"prefetch": prefetch, "selector": selector})
        info.destination = topic
        info.dispatch_async = True
        info.retroactive = info.exclusive = False
        # A full window means a gap anyway, and each eviction costs the broker a pass over these.
        info.maximum_pending_message_limit = 1
        return info

    async def _idle_consumer(self, topic: Topic) -> Subscription:
        sink = _Marker(self.engine.hub, self._describe(_composite([topic]), 0, "FALSE"), id)
        sink.on_return = self._marker_returned
        try:
            return await self.subscribe(sink)
        except PermissionDenied as refusal:
            raise AdvisoriesDenied(
                f"this user may not read {topic}: grant that, or ask for fewer kinds of event",
                refusal.java_class,
            ) from refusal

    async def _readable(self, wanted: list[Topic], context: list[Topic]) -> list[Topic]:
        """Try each alone, since the broker skips a composite's forbidden members in silence."""
        readable = []
        for topic in wanted + context:
            try:
                Operation((await self._idle_consumer(topic)).close())
                readable.append(topic)
            except AdvisoriesDenied:
                if topic in wanted or (topic == context[-1] and not readable):
                    raise
        return readable

    async def _await_replay(self) -> None:
        """Wait for a marker. A peer that answers all else and returns none is taken as done."""
        self._send_marker()
        quiet_rounds = 0
        while quiet_rounds < 3:
            arrived = self.engine.hub.received
            with suppress(Timeout):
                await self.engine.within(_MARKER_PATIENCE, self._replayed)
                return
            await self.connection.ping()
            quiet_rounds = quiet_rounds + 1 if self.engine.hub.received == arrived else 0

    def _narrow_window(self) -> None:
        tap = self._tap
        self.engine.hub.write_acks()
        self._confirmed = tap.arrived
        tap.set_prefetch(WINDOW)
        tap.milestone = tap.arrived + WINDOW // _MARKERS_PER_WINDOW
        self.engine.hub.emit(
            wire.ConsumerControl(
                consumer_id=tap.info.consumer_id,
                destination=topics.connection_topic(),  # any topic that exists
                prefetch=WINDOW,
            )
        )

    def _at_milestone(self) -> None:
        self.flowing.succeed(None)
        if self._replayed.done:
            self._tap.milestone += max(1, self._tap.info.prefetch_size // _MARKERS_PER_WINDOW)
            self._send_marker()

    def _send_marker(self) -> None:
        hub, marker = self.engine.hub, self._marker
        hub.write_acks()
        self._marks.append(self._tap.arrived)
        hub.emit(
            wire.MessagePull(
                consumer_id=marker.consumer_id, destination=marker.destination, timeout=-1
            )
        )

    def _marker_returned(self) -> None:
        if not self._marks:
            return
        # Since the marker before, the broker can't have had more than this unacknowledged.
        most_in_flight = self._tap.arrived - self._confirmed
        self._confirmed = self._marks.popleft()
        if not self._replayed.done:
            self._replayed.succeed(None)
        elif most_in_flight >= self._tap.info.prefetch_size:
            self.on_gap("this process fell so far behind that the broker may have dropped events")
