"""From Classic's advisories to events."""

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp

from amqfast._core.hub cimport Hub
from amqfast._core.sink cimport AckType, Tap
from amqfast._wire.message cimport Message
from amqfast._wire.native cimport QUEUE, PyUnicode_DATA, PyUnicode_IS_ASCII
from amqfast._wire.structures cimport (
    BrokerInfo,
    ConnectionId,
    ConnectionInfo,
    ConsumerId,
    ConsumerInfo,
    DestinationInfo,
    MessageAck,
    ProducerId,
    ProducerInfo,
    RemoveInfo,
    RemoveSubscriptionInfo,
)
from amqfast._wire.text cimport decode_destination
from amqfast.advisory._event cimport Event, new_event
from amqfast.advisory._ledger cimport Ledger

from amqfast.advisory import events, topics
from amqfast.destinations import Queue, TemporaryQueue, TemporaryTopic, Topic


cdef enum Shape:
    MESSAGE  # the topic's name says what it is about
    MESSAGE_OR_TEMPORARY  # the same, but the name doesn't tell temporary destinations apart
    CONNECTION
    CONSUMER
    VIRTUAL_CONSUMER
    PRODUCER
    DESTINATION
    PRESSURE
    MASTER
    BRIDGE
    FORWARD


@cython.final
@cython.internal
cdef class Rule:
    """How to read the topics whose names start with `stem`, or, without a last dot, equal it."""

    cdef str stem
    cdef Py_ssize_t length
    cdef bint whole
    cdef Shape shape
    cdef type kind
    cdef type stop_kind

    def __init__(self, str stem, Shape shape, type kind, type stop_kind=None):
        self.stem = topics.PREFIX + stem
        self.length = len(self.stem)
        self.whole = not stem.endswith(".")
        self.shape = shape
        self.kind = kind
        self.stop_kind = stop_kind


# The commonest come first.
cdef tuple RULES = (
    Rule("Consumer.", CONSUMER, events.ConsumerStarted, events.ConsumerStopped),
    Rule("MessageDelivered.", MESSAGE, events.MessageDelivered),
    Rule("MessageConsumed.", MESSAGE, events.MessageConsumed),
    Rule("MessageDispatched.", MESSAGE, events.MessageDispatched),
    Rule("Producer.", PRODUCER, events.ProducerStarted, events.ProducerStopped),
    Rule("Connection", CONNECTION, events.ConnectionOpened, events.ConnectionClosed),
    *[
        Rule(name, DESTINATION, events.DestinationAdded, events.DestinationRemoved)
        for name in ("Queue", "TempQueue", "Topic", "TempTopic")
    ],
    Rule("MessageDiscarded.", MESSAGE, events.MessageDiscarded),
    Rule("MessageDLQd.", MESSAGE, events.MessageDeadLettered),
    Rule("Expired.", MESSAGE_OR_TEMPORARY, events.MessageExpired),
    Rule("NoConsumer.", MESSAGE_OR_TEMPORARY, events.NoConsumer),
    Rule("FULL.", MESSAGE, events.DestinationFull),
    Rule("SlowConsumer.", PRESSURE, events.SlowConsumer),
    Rule("FastProducer.", PRESSURE, events.FastProducer),
    Rule(
        "VirtualDestination.Consumer.",
        VIRTUAL_CONSUMER,
        events.VirtualConsumerStarted,
        events.VirtualConsumerStopped,
    ),
    Rule("MasterBroker", MASTER, events.MasterBroker),
    Rule("NetworkBridge", BRIDGE, events.BridgeStarted, events.BridgeStopped),
    Rule("NetworkBridge.ForwardFailure", FORWARD, events.ForwardFailed),
)
# Both by type code.
cdef tuple KIND_SEGMENTS = ("Queue.", "Topic.", "TempQueue.", "TempTopic.")
cdef tuple KINDS = (Queue, Topic, TemporaryQueue, TemporaryTopic)


cdef inline bint has_at(str topic, Py_ssize_t start, str part) except -1:
    """`topic.startswith(part, start)`, for a `part` in ASCII that has room there."""
    if not PyUnicode_IS_ASCII(topic):
        return topic.startswith(part, start)
    cdef const char* found = <const char*>PyUnicode_DATA(topic) + start
    cdef const char* wanted = <const char*>PyUnicode_DATA(part)
    cdef Py_ssize_t last = len(part) - 1
    return found[last] == wanted[last] and memcmp(found, wanted, last) == 0


cdef Rule rule_for(str topic):
    cdef Rule rule
    cdef Py_ssize_t length = len(topic)
    for rule in RULES:
        fits = length == rule.length if rule.whole else length > rule.length
        if fits and has_at(topic, 0, rule.stem):
            return rule
    return None


cdef object named_in(str topic, Py_ssize_t start):
    """The destination in a topic's name, which from `start` on reads like `Queue.orders`."""
    cdef int offset
    for offset in range(4):
        segment = <str>KIND_SEGMENTS[offset]
        if len(topic) > start + len(segment) and has_at(topic, start, segment):
            start += len(segment)
            if PyUnicode_IS_ASCII(topic):
                data = <const uint8_t*>PyUnicode_DATA(topic)
                return decode_destination(QUEUE + offset, data + start, len(topic) - start)
            return KINDS[offset](topic[start:]) if topic[start:].strip() else None
    return None


cdef str connection_in(object identity):
    if type(identity) is ConsumerId:
        return (<ConsumerId>identity).connection_id
    if type(identity) is ProducerId:
        return (<ProducerId>identity).connection_id
    return (<ConnectionId>identity).value if type(identity) is ConnectionId else None


cdef object subject_of(object structure):
    if type(structure) is ConsumerInfo:
        return (<ConsumerInfo>structure).consumer_id
    if type(structure) is ProducerInfo:
        return (<ProducerInfo>structure).producer_id
    return (<RemoveInfo>structure).object_id if type(structure) is RemoveInfo else None


@cython.final
cdef class ClassicTap(Tap):
    """Calls `on_milestone` when `arrived` reaches `milestone`.

    Each `read_` method gives false if the advisory isn't what its topic promises.
    """

    cdef Ledger ledger
    cdef set bridges
    cdef public int64_t milestone

    def __init__(self, Hub hub, ConsumerInfo info, Ledger ledger not None, on_milestone):
        Tap.__init__(self, hub, info, on_milestone)
        self.ledger = ledger
        self.bridges = set()

    cdef MessageAck ack_for(self, AckType kind, Message first, Message last, Py_ssize_t count):
        # The broker forgets what it sent on a topic that it has since deleted, and ignores a range
        # that starts with one of those. A range with no start takes everything up to its end.
        ack = Tap.ack_for(self, kind, last, last, count)
        ack.first_message_id = None
        return ack

    cdef int handle(self, Message message) except -1:
        destination = message.get_destination()
        cdef str topic = "" if destination is None else destination.name
        cdef Rule rule = rule_for(topic)
        if rule is None or not self.read(rule, topic, message):
            self.ledger.emit(new_event(events.UnknownAdvisory, message))
        if self.arrived == self.milestone:
            self.handler()
        return 0

    cdef bint read(self, Rule rule, str topic, Message message) except -1:
        cdef Event event
        if rule.shape in (CONSUMER, PRODUCER, VIRTUAL_CONSUMER):
            return self.read_member(rule, topic, message)
        if rule.shape == CONNECTION:
            return self.read_connection(rule, message)
        if rule.shape == DESTINATION:
            return self.read_destination(rule, message)
        if rule.shape == BRIDGE:
            return self.read_bridge(rule, message)
        event = new_event(rule.kind, message)
        if rule.shape == MASTER:
            event.replayed = not self.ledger.synced
        elif rule.shape == FORWARD:
            event.destination = getattr(message.get_data_structure(), "destination", None)
        else:
            event.destination = self.about(rule, topic)
            if event.destination is None:
                return False
        if rule.shape == PRESSURE:
            event.info = message.get_data_structure()
            self.attribute(event, connection_in(subject_of(event.info)))
        self.ledger.emit(event)
        return True

    cdef object about(self, Rule rule, str topic):
        destination = named_in(topic, rule.length)
        if destination is None or rule.shape in (MESSAGE, PRESSURE):
            return destination
        kind = TemporaryTopic if destination.is_topic else TemporaryQueue
        temporary = self.ledger.place(kind, destination.name)
        if temporary is not None:
            return temporary.destination
        if "&sbquo;" in topic:
            return type(destination)(destination.name.replace("&sbquo;", ","))
        return destination

    cdef int attribute(self, Event event, str connection_id) except -1:
        event.connection_id = connection_id
        event.owner = self.ledger.owner_of(connection_id)
        return 0

    cdef Event start_event(self, Rule rule, Message message, object info):
        event = new_event(rule.kind, message)
        event.info = info
        event.replayed = message.has_target_consumer()
        return event

    cdef bint read_connection(self, Rule rule, Message message) except -1:
        structure = message.get_data_structure()
        opening = type(structure) is ConnectionInfo
        identity = (<ConnectionInfo>structure).connection_id if opening else subject_of(structure)
        if type(identity) is not ConnectionId:
            return False
        if opening:
            event = self.start_event(rule, message, structure)
            event.connection_id = (<ConnectionId>identity).value
            self.ledger.open_connection(event)
        else:
            event = new_event(rule.stop_kind, message)
            event.connection_id = (<ConnectionId>identity).value
            self.ledger.close_connection(event)
        return True

    cdef bint read_member(self, Rule rule, str topic, Message message) except -1:
        structure = message.get_data_structure()
        if type(structure) is RemoveSubscriptionInfo:
            return self.read_unsubscribe(rule, topic, message, structure)
        key = identity = subject_of(structure)
        if type(identity) is not (ProducerId if rule.shape == PRODUCER else ConsumerId):
            return False
        if rule.shape == PRODUCER:
            key = (identity, topic)  # a composite is announced for each member, under one id
        elif rule.shape == VIRTUAL_CONSUMER:
            key = (identity, None)  # it shares its id with the consumer of the queue
        if type(structure) is RemoveInfo:
            event = new_event(rule.stop_kind, message)
            event.connection_id = connection_in(identity)
            if self.ledger.stop(event, key):
                return True
            event.destination = self.about(rule, topic)
            self.attribute(event, event.connection_id)
        else:
            event = self.start_event(rule, message, structure)
            event.connection_id = connection_in(identity)
            if type(structure) is ConsumerInfo:
                event.destination = (<ConsumerInfo>structure).destination
            else:
                event.destination = (<ProducerInfo>structure).destination
        if event.destination is None and rule.shape != PRODUCER:
            return False
        if event.info is None:
            self.ledger.emit(event)
        else:
            self.ledger.start(event, key)
        return True

    cdef bint read_unsubscribe(
        self, Rule rule, str topic, Message message, RemoveSubscriptionInfo info
    ) except -1:
        event = new_event(events.SubscriptionRemoved, message)
        event.info = info
        event.destination = self.about(rule, topic)
        if event.destination is None:
            return False
        self.attribute(event, connection_in(info.connection_id))
        if event.owner is None:  # the broker has done it, or an administrator
            event.owner = ConnectionInfo(client_id=info.client_id)
        self.ledger.emit(event)
        return True

    cdef bint read_destination(self, Rule rule, Message message) except -1:
        structure = message.get_data_structure()
        if type(structure) is not DestinationInfo:
            return False
        info = <DestinationInfo>structure
        if info.destination is None:
            return False
        if info.operation_type:
            event = new_event(rule.stop_kind, message)
            event.info = info
        else:
            event = self.start_event(rule, message, info)
        event.destination = info.destination
        event.connection_id = connection_in(info.connection_id)
        if info.operation_type:
            self.ledger.remove_destination(event)
        else:
            self.ledger.add_destination(event)
        return True

    cdef bint read_bridge(self, Rule rule, Message message) except -1:
        info = message.get_data_structure()
        if type(info) is not BrokerInfo:
            return False
        started = message.get_property("started", False)
        event = new_event(rule.kind if started else rule.stop_kind, message)
        event.info = info
        key = (info.broker_id, str(message.get_property("remoteIp", None)))
        if not started:
            self.bridges = {known for known in self.bridges if known[0] != key[0]}
        elif key in self.bridges:  # each new watcher's replay goes to all the others too
            return True
        else:
            self.bridges.add(key)
            event.replayed = not self.ledger.synced
        self.ledger.emit(event)
        return True
