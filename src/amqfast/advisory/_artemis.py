"""Events from Artemis: its notifications, with management listings as the replay.

A notification names neither a connection's address nor if a queue is durable. Those are looked up,
and later notifications wait their turn meanwhile. Of topics, producers and dead nodes the broker
says nothing by itself, so their lists are polled.
"""

from collections import Counter, deque
from contextlib import suppress
from typing import Any

from amqfast._control.artemis import ArtemisRequests, Row
from amqfast._core.operations import Completion, Operation
from amqfast._core.sink import Tap
from amqfast._wire.message import Message
from amqfast._wire.structures import DestinationInfo
from amqfast.advisory import events, topics
from amqfast.advisory._artemis_model import ArtemisModel, facts_in
from amqfast.advisory._artemis_names import is_internal, is_plain, queue_in
from amqfast.advisory._feed import AdvisoriesDenied, Feed
from amqfast.advisory._interest import concrete
from amqfast.destinations import TemporaryTopic, Topic
from amqfast.errors import AdvisoriesUnavailable, Closed, Error, ManagementError, PermissionDenied

_ALWAYS = (
    concrete(events.ConnectionEvent)
    | concrete(events.ConsumerEvent)
    | concrete(events.DestinationEvent)
    | {events.SlowConsumer, events.UnknownAdvisory}
)
_FROM_PLUGIN = {events.MessageDispatched, events.MessageExpired}
_PLUGIN = "NotificationActiveMQServerPlugin"

_PREFETCH = 10_000
_MOST_HELD = 100_000
_LOOK_UP_TIMEOUT = 10.0
_POLL_INTERVAL = 1.0
_POLL_SHARE = 0.05  # of the time, however long the broker's lists are


class ArtemisFeed(Feed):
    def prepare(self) -> None:
        self._requests = ArtemisRequests(self.connection, self.engine.settings.management_address)
        self._model = ArtemisModel(self.ledger)
        self._held: deque[tuple[Message, Row, Operation[Row | None] | None]] = deque()
        self._asked_about: set[str] = set()
        self._announced: set[str] = set()  # by an advisory, since the last poll began
        self._loaded = False
        self._own_queue: Completion[str] = Completion()
        self._cluster_marks = 0
        self._cluster_listed: Completion[None] = Completion()
        self._polling: Operation[None] | None = None
        wants = self.interest.wants
        self._needs_addresses = wants(events.ConnectionEvent) or wants(events.DestinationEvent)
        self._polls_topics = wants(events.DestinationEvent)
        self._polls_producers = self.interest.state_only

    async def replay(self) -> None:
        try:
            await self._check_kinds()
            await self._listen()
        except PermissionDenied as refusal:
            raise AdvisoriesDenied(f"can't watch Artemis: {refusal}") from refusal
        except ManagementError as error:
            raise AdvisoriesUnavailable(f"can't watch Artemis: {error}") from error
        await self._load()

    def close(self) -> None:
        self._loaded = False
        self._held.clear()
        if self._polling is not None:
            self._polling.interrupt(Closed("the feed has ended"))
        self._requests.close()
        super().close()

    async def _check_kinds(self) -> None:
        for kind in self.interest.named:
            members = concrete(kind)
            if members & _ALWAYS:
                continue
            if not members & _FROM_PLUGIN:
                raise AdvisoriesUnavailable(f"Artemis never sends {kind.__name__}")
            if _PLUGIN not in str(await self._broker("BrokerPluginClassNames")):
                raise AdvisoriesUnavailable(
                    f"Artemis sends {kind.__name__} only with the {_PLUGIN} in broker.xml"
                )

    async def _listen(self) -> None:
        hub, describe = self.engine.hub, self.session.describe
        address = Topic(await self._broker("ManagementNotificationAddress"))
        info = describe(address, {"prefetch": _PREFETCH, "retroactive": False, "exclusive": False})
        try:
            await self.subscribe(Tap(hub, info, self._on_notification))
        except PermissionDenied as refusal:
            raise PermissionDenied(f"this user may not read {address}: {refusal}") from None
        if self._polls_topics:
            # Under supportAdvisory, this catches a topic that lives between two polls.
            info = describe(topics.destination_topic(TemporaryTopic), {"retroactive": False})
            with suppress(PermissionDenied):
                await self.subscribe(Tap(hub, info, self._on_advisory))

    async def _load(self) -> None:
        # Each list names things in those after it, so whatever is missing there has gone.
        consumers = await self._requests.broker_list("listAllConsumersAsJSON")
        queues = await self._requests.rows("listQueues")
        consumers += await self._unlisted(consumers, queues)
        addresses = await self._requests.rows("listAddresses")
        sessions = await self._requests.rows("listSessions")
        connections = await self._requests.rows("listConnections")
        producers = await self._requests.rows("listProducers") if self._polls_producers else []
        self._clustered = await self._broker("Clustered")
        multicast = [row["name"] for row in addresses if "MULTICAST" in row["routingTypes"]]
        self._model.load(sessions, connections, multicast, queues, consumers)
        self._model.list_producers(producers)
        self._loaded = True
        self._release()
        if self._clustered:
            # This is how nodes learn of each other's consumers: as notifications between two marks.
            await self._requests.invoke("broker", "sendQueueInfoToQueue", await self._own_queue, "")
            await self._cluster_listed
            await self._poll_nodes()
        if self._polls_topics or self._polls_producers or self._clustered:
            self._polling = Operation(self._poll({row["name"] for row in addresses}))

    async def _unlisted(self, consumers: list[Row], queues: list[Row]) -> list[Row]:
        """The broker lists sessions by name, so two links of one client hide each other's.

        A queue still knows all of its consumers.
        """
        listed = Counter(row["queueName"] for row in consumers if not row["browseOnly"])
        found: list[Row] = []
        for queue in queues:
            name = queue["name"]
            if int(queue["consumerCount"]) > listed[name] and not is_internal(queue["address"]):
                with suppress(ManagementError):  # it has gone
                    rows = await self._requests.listing(f"queue.{name}", "listConsumersAsJSON")
                    found += ({**row, "queueName": name} for row in rows)
        return found

    def _on_notification(self, message: Message) -> None:
        try:
            facts = facts_in(message)
            look_up = self._look_up_for(facts)
        except Exception as error:
            self.on_fault(error)
            return
        self._held.append((message, facts, look_up))
        if look_up is not None and not look_up.done:
            look_up.waiters.append(self._release)
        self._release()
        if len(self._held) > _MOST_HELD:
            self.on_gap("notifications came faster than the broker answered questions about them")

    def _on_advisory(self, message: Message) -> None:
        match message.data_structure:
            case DestinationInfo(destination=TemporaryTopic(name)) as info if self._loaded:
                self._announced.add(name)
                kind = "ADDRESS_REMOVED" if info.operation_type else "ADDRESS_ADDED"
                facts = {"_AMQ_NotifType": kind, "_AMQ_Address": name, "_AMQ_Routing_Type": 0}
                self._held.append((message, facts, None))
                self._release()

    def _look_up_for(self, facts: Row) -> Operation[Row | None] | None:
        if facts.get("_AMQ_Distance"):
            return None
        match facts.get("_AMQ_NotifType"):
            case "SESSION_CREATED" if self._needs_addresses:
                name = facts["_AMQ_ConnectionName"]
                if name not in self._model.connections and name not in self._asked_about:
                    self._asked_about.add(name)
                    return Operation(self._look_up("listConnections", "connectionID", name))
            case "BINDING_ADDED" if facts.get("_AMQ_Binding_Type") == 0:
                if not is_plain(facts) and not is_internal(facts["_AMQ_Address"]):
                    return Operation(self._look_up("listQueues", "name", queue_in(facts)))
            case "CONSUMER_CREATED" if not self._own_queue.done:
                if facts.get("_AMQ_SessionName") == str(self.session.id):
                    self._own_queue.succeed(facts["_AMQ_RoutingName"])
        return None

    async def _look_up(self, listing: str, field: str, value: str) -> Row | None:
        try:
            rows = await self.engine.within(
                _LOOK_UP_TIMEOUT, self._requests.rows(listing, field, value)
            )
        except Error:
            return None
        return next((row for row in rows if row[field] == value), None)

    def _release(self) -> None:
        held = self._held
        while self._loaded and held and (held[0][2] is None or held[0][2].done):
            message, facts, look_up = held.popleft()
            if "_AMQ_NotifType" not in facts:
                self._cluster_marks += 1
                if self._cluster_marks == 2:
                    self._cluster_listed.succeed(None)
            elif self._cluster_marks or not facts.get("_AMQ_Distance"):
                self._asked_about.discard(facts.get("_AMQ_ConnectionName", ""))
                try:
                    self._model.apply(message, facts, look_up.result() if look_up else None)
                except Exception as error:
                    self.on_fault(error)

    async def _poll(self, addresses: set[str]) -> None:
        engine, pause = self.engine, _POLL_INTERVAL
        while True:
            await engine.sleep(pause)
            began = engine.clock()
            try:
                if self._polls_topics:
                    addresses = await self._poll_topics(addresses)
                if self._polls_producers:
                    self._model.list_producers(await self._requests.rows("listProducers"))
                if self._clustered:
                    await self._poll_nodes()
            except Error as error:
                if self._loaded:
                    self.on_gap(str(error))
                return
            except Exception as error:
                self.on_fault(error)
                return
            pause = max(_POLL_INTERVAL, (engine.clock() - began) / _POLL_SHARE)

    async def _poll_nodes(self) -> None:
        nodes = await self._requests.broker_list("listNetworkTopology")
        self._model.keep_nodes(tuple(node["nodeID"] for node in nodes))

    async def _poll_topics(self, before: set[str]) -> set[str]:
        model = self._model
        known = set(model.topics)
        announced, self._announced = self._announced, set()
        present = set(await self._broker("AddressNames"))
        for address in known - present:
            model.remove_topic(address)
        # Older brokers announce a temporary topic's end, and yet keep its address.
        for address in present - before - known - announced - self._announced:
            with suppress(ManagementError):  # it has gone again
                kinds = await self._requests.attribute(f"address.{address}", "RoutingTypes")
                if "MULTICAST" in kinds and address not in self._announced:
                    model.add_topic(address)
        return present

    async def _broker(self, attribute: str) -> Any:
        return await self._requests.attribute("broker", attribute)
