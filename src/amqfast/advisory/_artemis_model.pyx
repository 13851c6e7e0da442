"""From Artemis's notifications and listings to events.

A listing and the notifications that overlap it describe some things twice, so every change here is
harmless to repeat. A change without a notification is part of a replay, until the ledger is synced.

An OpenWire client keeps its id when it reconnects, and the broker names sessions after that id. So
while it still holds the old link, only a connection's name or address tells two sessions apart.
"""

cimport cython

from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport (
    ConnectionId,
    ConnectionInfo,
    ConsumerId,
    ConsumerInfo,
    DestinationInfo,
    ProducerId,
    ProducerInfo,
    RemoveSubscriptionInfo,
)
from amqfast._wire.values cimport decode_map
from amqfast.advisory._event cimport Event, new_event
from amqfast.advisory._ledger cimport Ledger

from amqfast.advisory import events
from amqfast.advisory._artemis_names import (
    binding_of,
    guessed_row,
    is_internal,
    maker_of,
    queue_in,
    topic_at,
)
from amqfast.destinations import Queue

cdef int MULTICAST = 0
cdef str MAIN = ":-1"  # ends the name of the session that lasts as long as its OpenWire connection
# Sessions already tell of connections, and the rest is the broker talking to itself.
cdef frozenset IGNORED = frozenset([
    "BINDING_UPDATED", "CONNECTION_CREATED", "CONNECTION_DESTROYED",
    "PROPOSAL", "PROPOSAL_RESPONSE", "UNPROPOSAL",
])


def facts_in(Message message not None):
    """A notification's properties. `message.properties` would keep them for the event's life."""
    span = message.index.marshalled_properties
    return decode_map(message.frame.data + span.at, span.size, False)


cdef str openwire_id(str session):
    """The client's own id for a session's connection. Empty for other protocols."""
    return session[:max(session.rfind(":"), 0)]


cdef tuple consumer_key(str session, address, number):
    return (f"{session}@{address}" if ":" in session else session, number)


cdef tuple consumer_in(dict facts):
    return consumer_key(
        facts.get("_AMQ_SessionName") or "",
        facts.get("_AMQ_RemoteAddress"),
        facts.get("_AMQ_ConsumerName"),
    )


cdef ConnectionInfo describe(str name, client_id, user, address):
    cdef ConnectionInfo info = ConnectionInfo.__new__(ConnectionInfo)
    info.connection_id = ConnectionId(name)
    info.client_id = client_id or None
    info.user_name = user or None
    info.client_ip = f"tcp://{address.lstrip('/')}" if address else None
    return info


@cython.final
cdef class ArtemisModel:
    cdef Ledger ledger
    cdef readonly dict connections  # name: the names of its sessions
    cdef readonly dict topics  # address: destination
    cdef dict sessions  # name, in other protocols than OpenWire: the name of its connection
    cdef dict openwire_ids  # an OpenWire connection's own id: the broker's name for its last link
    cdef dict addresses  # a connection's name: its remote address, once that is known
    cdef dict names  # the reverse
    cdef dict temporaries  # a connection's name: the names of its temporary destinations
    cdef dict bindings  # by queue name
    cdef dict consumers  # by consumer_key: start
    cdef dict producers  # (session, number): start
    cdef dict remote  # a queue on another node: the starts of its consumers
    cdef long long remote_count

    def __init__(self, Ledger ledger not None):
        self.ledger = ledger
        self.connections, self.topics, self.sessions, self.openwire_ids = {}, {}, {}, {}
        self.temporaries, self.bindings, self.consumers = {}, {}, {}
        self.producers, self.remote, self.addresses, self.names = {}, {}, {}, {}

    def load(self, list sessions, list connections, list topics, list queues, list consumers):
        """Take in the rows of the broker's listings."""
        details = {row["connectionID"]: row for row in connections}
        for row in sessions:
            name = row["connectionID"]
            if name in details:
                address = details[name]["remoteAddress"]
                self.open_session(None, row["id"], name, row["clientID"], row["user"], address)
        for name, row in details.items():
            # Another link of the same client may have taken its sessions off the list.
            if row["protocol"] == "OPENWIRE" and row["clientID"]:
                address = row["remoteAddress"]
                self.open_session(None, MAIN, name, row["clientID"], row["users"], address)
        for address in topics:
            self.add_topic(address)
        for row in queues:
            if row.get("internalQueue") != "true":
                self.bind(None, row)
        counts = {row["name"]: int(row["consumerCount"]) for row in queues}
        for row in consumers:
            queue, session, name = row["queueName"], row["sessionID"], row["connectionID"]
            if row["browseOnly"]:  # their ends are never announced
                continue
            if name not in self.connections:
                if openwire_id(session):
                    continue
                name = None
            elif openwire_id(session):
                self.openwire_ids.setdefault(openwire_id(session), name)
            key = consumer_key(session, self.addresses.get(name), row["consumerID"])
            self.start_consumer(None, key, name, queue, row.get("filter"), counts.get(queue), None)

    def apply(self, Message message not None, dict facts not None, dict row):
        """Take in a notification. `row` is what a look-up found about its subject, if anything."""
        kind = facts["_AMQ_NotifType"]
        address, session = facts.get("_AMQ_Address") or "", facts.get("_AMQ_SessionName")
        selector, count = facts.get("_AMQ_FilterString"), facts.get("_AMQ_ConsumerCount")
        if facts.get("_AMQ_Distance"):
            self.apply_remote(message, kind, facts)
        elif kind == "CONSUMER_CREATED":
            if session is not None:
                key = consumer_in(facts)
                name = self.locate(session, facts.get("_AMQ_RemoteAddress"))
                self.start_consumer(message, key, name, queue_in(facts), selector, count, facts)
        elif kind == "CONSUMER_CLOSED":
            start = self.consumers.pop(consumer_in(facts), None)
            self.stop_member(message, events.ConsumerStopped, start, count)
        elif kind == "BINDING_ADDED":
            if facts.get("_AMQ_Binding_Type") == 0:  # not a divert, nor a repeat for a cluster
                self.bind(message, row or guessed_row(facts))
        elif kind == "BINDING_REMOVED":
            self.unbind(message, queue_in(facts))
        elif kind == "SESSION_CREATED":
            row = row or {}
            client_id = facts.get("_AMQ_Client_ID") or row.get("clientID")
            name, user = facts.get("_AMQ_ConnectionName"), facts.get("_AMQ_User")
            self.open_session(message, session, name, client_id, user, row.get("remoteAddress"))
        elif kind == "SESSION_CLOSED":
            self.close_session(message, session, facts.get("_AMQ_ConnectionName"))
        elif kind == "ADDRESS_ADDED":
            if facts.get("_AMQ_Routing_Type") == MULTICAST:
                self.add_topic(address, message)
        elif kind == "ADDRESS_REMOVED":
            self.remove_topic(address, message)
        elif kind == "CONSUMER_SLOW":
            self.report_slow(message, self.consumers.get(consumer_in(facts)))
        elif kind == "MESSAGE_DELIVERED":
            self.report_message(message, events.MessageDispatched, queue_in(facts))
        elif kind == "MESSAGE_EXPIRED":
            self.report_message(message, events.MessageExpired, queue_in(facts))
        elif kind not in IGNORED:
            self.ledger.emit(new_event(events.UnknownAdvisory, message))

    cdef Event starting(self, type kind, Message message, info, str connection_id):
        event = new_event(kind, message)
        event.replayed = message is None and not self.ledger.synced
        event.info = info
        event.connection_id = connection_id
        return event

    # Connections. One is open for as long as it has a session.

    cdef open_session(self, Message message, str session, str name, client_id, user, address):
        own_id = openwire_id(session)
        if ":" not in session:
            self.sessions[session] = name
        elif own_id and (name not in self.connections or own_id not in self.openwire_ids):
            self.openwire_ids[own_id] = name
        if address:
            self.addresses[name], self.names[address] = address, name
        if name not in self.connections:
            self.connections[name] = set()
            info = describe(name, client_id, user, address)
            self.ledger.open_connection(self.starting(events.ConnectionOpened, message, info, name))
        self.connections[name].add(MAIN if session.endswith(MAIN) else session)

    cdef close_session(self, Message message, str session, str name):
        self.sessions.pop(session, None)
        if name in self.connections:
            self.connections[name].discard(MAIN if session.endswith(MAIN) else session)
            if not self.connections[name]:
                self.close_connection(message, name, openwire_id(session))

    cdef close_connection(self, Message message, str name, str own_id):
        del self.connections[name]
        address = self.addresses.pop(name, None)
        if self.names.get(address) == name:
            del self.names[address]
        if self.openwire_ids.get(own_id) == name:
            del self.openwire_ids[own_id]
        temporaries = self.temporaries.pop(name, ())
        if own_id in self.openwire_ids:  # the client lives on
            self.temporaries.setdefault(self.openwire_ids[own_id], set()).update(temporaries)
        else:
            # The broker announces the end of a queue later, and that of a topic never.
            for temporary in temporaries:
                self.unbind(message, temporary)
                self.remove_topic(temporary, message)
        event = new_event(events.ConnectionClosed, message)
        event.connection_id = name
        self.ledger.close_connection(event)

    cdef str locate(self, str session, address):
        """The name of a session's connection. The session's own notification may be yet to come."""
        if ":" not in session:
            return self.sessions.get(session)
        if address in self.names:
            return self.names[address]
        name = self.openwire_ids.get(openwire_id(session))
        if name is None or name in self.addresses:  # this link is newer still
            return None
        if address:
            self.addresses[name], self.names[address] = address, name
        return name

    # Destinations

    cdef add_destination(self, Message message, destination):
        maker = self.openwire_ids.get(maker_of(destination.name))
        if maker is not None:
            self.temporaries.setdefault(maker, set()).add(destination.name)
        info = DestinationInfo(destination=destination)
        event = self.starting(events.DestinationAdded, message, info, maker)
        event.destination = destination
        self.ledger.add_destination(event)

    cdef remove_destination(self, Message message, destination):
        maker = self.openwire_ids.get(maker_of(destination.name))
        if maker in self.temporaries:
            self.temporaries[maker].discard(destination.name)
        event = new_event(events.DestinationRemoved, message)
        event.info = DestinationInfo(destination=destination, operation_type=1)
        event.destination = destination
        self.ledger.remove_destination(event)

    def add_topic(self, str address, Message message=None):
        if address in self.topics or is_internal(address):
            return
        maker = maker_of(address)
        if maker is not None and maker not in self.openwire_ids:
            return  # the address of a temporary topic may outlive its connection
        self.topics[address] = topic_at(address)
        self.add_destination(message, self.topics[address])

    def remove_topic(self, str address, Message message=None):
        topic = self.topics.pop(address, None)
        if topic is not None:
            self.remove_destination(message, topic)

    cdef bind(self, Message message, dict row):
        address, queue = row["address"], row["name"]
        if queue in self.bindings or is_internal(address):
            return
        binding = self.bindings[queue] = binding_of(row)
        if binding.destination.is_topic:
            self.add_topic(address, message)
        else:
            self.add_destination(message, binding.destination)

    cdef unbind(self, Message message, str queue):
        binding = self.bindings.pop(queue, None)
        if binding is None:
            return
        if not binding.destination.is_topic:
            self.remove_destination(message, binding.destination)
        elif binding.durable is not None:
            event = new_event(events.SubscriptionRemoved, message)
            event.destination = binding.destination
            event.info = RemoveSubscriptionInfo(
                client_id=binding.client_id, subscription_name=binding.durable
            )
            event.owner = ConnectionInfo(client_id=binding.client_id)
            event.detail = 0
            self.ledger.emit(event)

    # Consumers and producers

    cdef Event consumer_start(self, Message message, tuple key, binding, selector, str connection):
        cdef ConsumerInfo info = ConsumerInfo.__new__(ConsumerInfo)
        info.consumer_id = ConsumerId(key[0], 0, key[1])
        info.destination = binding.destination
        info.selector = selector or binding.selector
        info.subscription_name = binding.durable
        event = self.starting(events.ConsumerStarted, message, info, connection)
        event.destination = binding.destination
        return event

    cdef start_consumer(
        self, Message message, tuple key, str name, str queue, selector, count, dict facts
    ):
        binding = self.bindings.get(queue)
        if binding is None or key in self.consumers:
            return
        event = self.consumers[key] = self.consumer_start(message, key, binding, selector, name)
        event.detail = count
        if facts is not None:
            client_id, user = facts.get("_AMQ_Client_ID"), facts.get("_AMQ_User")
            event.owner = describe(name, client_id, user, facts.get("_AMQ_RemoteAddress"))
            known = self.ledger.owner_of(name)
            if known is not None and known.client_ip is None:  # it had gone before the look-up
                known.client_ip = event.owner.client_ip
        self.ledger.start(event, event.info.consumer_id)

    cdef stop_member(self, Message message, type kind, Event start, count):
        if start is not None:
            event = new_event(kind, message)
            event.connection_id = start.connection_id
            event.detail = count
            producing = kind is events.ProducerStopped
            self.ledger.stop(event, start.info.producer_id if producing else start.info.consumer_id)

    def list_producers(self, list rows):
        """Take in the broker's present list, which is all that it offers on producers."""
        listed = {(row["session"], int(row["id"])): row for row in rows}
        for key in self.producers.keys() - listed.keys():
            self.stop_member(None, events.ProducerStopped, self.producers.pop(key), None)
        for key, row in listed.items():
            address, name = row["address"], self.locate(key[0], row["remoteAddress"])
            if key in self.producers or name is None:
                continue
            if address == "ANONYMOUS" or is_internal(address):  # Classic leaves these out too
                continue
            binding = self.bindings.get(address)
            where = self.topics.get(address) or (binding.destination if binding else Queue(address))
            info = ProducerInfo(producer_id=ProducerId(key[0], 0, key[1]), destination=where)
            event = self.producers[key] = self.starting(events.ProducerStarted, None, info, name)
            event.destination = where
            self.ledger.start(event, info.producer_id)

    # Other nodes of a cluster tell only that a queue has one consumer more, or one fewer.

    cdef apply_remote(self, Message message, str kind, dict facts):
        queue = facts.get("_AMQ_ClusterName")
        selector = facts.get("_AMQ_FilterString")
        if kind == "CONSUMER_CREATED" and not is_internal(facts["_AMQ_Address"]):
            self.remote_count += 1
            binding = binding_of(guessed_row(facts))
            key = (queue, self.remote_count)
            event = self.consumer_start(message, key, binding, selector, None)
            event.replayed = not self.ledger.synced
            event.info.network_subscription = True
            self.remote.setdefault(queue, []).append(event)
            self.ledger.start(event, event.info.consumer_id)
        elif kind in ("CONSUMER_CLOSED", "BINDING_REMOVED") and queue in self.remote:
            starts = self.remote[queue]
            alike = [start for start in starts if start.selector == selector] or starts
            for start in alike[-1:] if kind == "CONSUMER_CLOSED" else list(starts):
                starts.remove(start)
                self.stop_member(message, events.ConsumerStopped, start, None)
            if not starts:
                del self.remote[queue]

    def keep_nodes(self, tuple node_ids not None):
        """End the consumers of all other nodes. Nothing announces that a node has died."""
        for queue in [queue for queue in self.remote if not queue.endswith(node_ids)]:
            for start in self.remote.pop(queue):
                self.stop_member(None, events.ConsumerStopped, start, None)

    # Trouble and traffic

    cdef report_slow(self, Message message, Event start):
        if start is not None:
            event = new_event(events.SlowConsumer, message)
            event.destination, event.info = start.destination, start.info
            event.connection_id, event.owner = start.connection_id, start.owner
            self.ledger.emit(event)

    cdef report_message(self, Message message, type kind, str queue):
        binding = self.bindings.get(queue)
        if binding is not None:
            event = new_event(kind, message)
            event.destination = binding.destination
            self.ledger.emit(event)
