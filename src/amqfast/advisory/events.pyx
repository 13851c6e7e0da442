"""The classes of events. `fields` names what `to_dict` holds."""

cimport cython

from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConsumerId, ConsumerInfo, ProducerId, ProducerInfo, RemoveInfo
from amqfast.advisory._event cimport Event

cdef tuple WHO = ("connection_id", "client_id", "user", "address")


cdef object subject_id(Event event):
    cdef ConsumerId consumer
    cdef ProducerId producer
    identity = None
    if type(event.info) is ConsumerInfo:
        identity = (<ConsumerInfo>event.info).consumer_id
    elif type(event.info) is ProducerInfo:
        identity = (<ProducerInfo>event.info).producer_id
    elif event.message is not None and type(event.message.get_data_structure()) is RemoveInfo:
        identity = (<RemoveInfo>event.message.get_data_structure()).object_id
    if type(identity) is ConsumerId:
        consumer = <ConsumerId>identity
        return f"{consumer.connection_id}:{consumer.session_id}:{consumer.value}"
    if type(identity) is ProducerId:
        producer = <ProducerId>identity
        return f"{producer.connection_id}:{producer.session_id}:{producer.value}"
    return None


cdef Message embedded(Event event):
    if type(event) is NoConsumer:  # the broker readdresses the message itself
        return event.message
    structure = event.message.get_data_structure()
    return <Message>structure if type(structure) is Message else None


cdef object original_id(Event event):
    identity = None if type(event) is NoConsumer else event.header("orignalMessageId")  # sic
    if identity is not None:
        return identity
    original = embedded(event)
    return None if original is None else original.id


@cython.no_gc
cdef class Synced(Event):
    """The replay of existing state is complete."""


@cython.no_gc
cdef class Gap(Event):
    """Events may have been missed. Forget what you knew: a fresh replay and a `Synced` follow."""

    fields = ("reason",)

    @property
    def reason(self):
        """Why, in words."""
        return self.detail


@cython.no_gc
cdef class UnknownAdvisory(Event):
    """An advisory of a kind that this client doesn't know."""

    fields = ("topic",)

    @property
    def topic(self):
        """The topic that it came on."""
        return self.message.destination


@cython.no_gc
cdef class ConnectionEvent(Event):
    """A connection comes or goes."""

    fields = WHO


@cython.no_gc
cdef class ConnectionOpened(ConnectionEvent):
    """A client has connected."""


@cython.no_gc
cdef class ConnectionClosed(ConnectionEvent):
    """A client has left, or its link has broken."""


@cython.no_gc
cdef class ConsumerEvent(Event):
    """A consumer or a durable subscription comes or goes."""

    fields = (
        "destination", "consumer_id", "consumer_count", "selector", "durable", "browser",
        "network", *WHO,
    )

    @property
    def consumer_id(self):
        """The consumer's id."""
        return subject_id(self)

    @property
    def consumer_count(self):
        """The broker's own count, which includes browsers and offline durables. See `presence`."""
        return self.header("consumerCount") if self.detail is None else self.detail

    @property
    def selector(self):
        """The consumer's selector."""
        return getattr(self.info, "selector", None)

    @property
    def durable(self):
        """The name of the durable subscription."""
        return getattr(self.info, "subscription_name", None)

    @property
    def browser(self):
        """Whether it only browses."""
        return getattr(self.info, "browser", False)

    @property
    def network(self):
        """Whether it stands for consumers on another broker."""
        return getattr(self.info, "network_subscription", False)


@cython.no_gc
cdef class ConsumerStarted(ConsumerEvent):
    """A consumer has started."""


@cython.no_gc
cdef class ConsumerStopped(ConsumerEvent):
    """A consumer has stopped. Its durable subscription, if it has one, lives on."""


@cython.no_gc
cdef class SubscriptionRemoved(ConsumerEvent):
    """A durable subscription has been deleted."""


@cython.no_gc
cdef class ProducerEvent(Event):
    """A producer comes or goes. An anonymous one has no `destination`."""

    fields = ("destination", "producer_id", "producer_count", *WHO)

    @property
    def producer_id(self):
        """The producer's id."""
        return subject_id(self)

    @property
    def producer_count(self):
        """The broker's count for the destination."""
        return self.header("producerCount")


@cython.no_gc
cdef class ProducerStarted(ProducerEvent):
    """A producer has started."""


@cython.no_gc
cdef class ProducerStopped(ProducerEvent):
    """A producer has stopped."""


@cython.no_gc
cdef class DestinationEvent(Event):
    """A destination comes or goes. `client_id` is that of its maker."""

    fields = ("destination", *WHO)

    @property
    def name(self):
        """The destination's name."""
        return self.destination.name


@cython.no_gc
cdef class DestinationAdded(DestinationEvent):
    """A destination has been made."""


@cython.no_gc
cdef class DestinationRemoved(DestinationEvent):
    """A destination has been deleted."""


@cython.no_gc
cdef class MessageEvent(Event):
    """Something has happened to a message."""

    fields = ("destination", "message_id")

    @property
    def original(self):
        """The message. It has a body only under Classic's `includeBodyForAdvisory`."""
        return embedded(self)

    @property
    def message_id(self):
        """The id of the message."""
        return original_id(self)


@cython.no_gc
cdef class MessageDelivered(MessageEvent):
    """A message has arrived at the broker."""


@cython.no_gc
cdef class MessageDispatched(MessageEvent):
    """A message has been sent to a consumer."""

    fields = (*MessageEvent.fields, "consumer_id")

    @property
    def consumer_id(self):
        """The consumer that it was meant for."""
        return self.header("consumerId")


@cython.no_gc
cdef class MessageConsumed(MessageEvent):
    """A message has been acknowledged."""


@cython.no_gc
cdef class MessageDiscarded(MessageEvent):
    """A message has been dropped from a slow subscriber's backlog."""

    fields = (*MessageEvent.fields, "consumer_id", "discarded_count")

    @property
    def consumer_id(self):
        """The consumer that it was meant for."""
        return self.header("consumerId")

    @property
    def discarded_count(self):
        """How many that subscriber has lost so far."""
        return self.header("discardedCount")


@cython.no_gc
cdef class MessageExpired(MessageEvent):
    """A message has outlived its time to live."""


@cython.no_gc
cdef class MessageDeadLettered(MessageEvent):
    """A message has gone from `destination` to a dead-letter queue."""


@cython.no_gc
cdef class NoConsumer(MessageEvent):
    """A non-persistent message found no consumer. `original` has its body."""


@cython.no_gc
cdef class PressureEvent(Event):
    """Messages come faster than they go."""


@cython.no_gc
cdef class SlowConsumer(PressureEvent):
    """A consumer has fallen behind."""

    fields = ("destination", "consumer_id", *WHO)

    @property
    def consumer_id(self):
        """The consumer's id."""
        return subject_id(self)


@cython.no_gc
cdef class FastProducer(PressureEvent):
    """A producer has sent into full memory."""

    fields = ("destination", "producer_id", *WHO)

    @property
    def producer_id(self):
        """The producer's id."""
        return subject_id(self)


@cython.no_gc
cdef class DestinationFull(PressureEvent):
    """A send has run into a limit on memory or storage."""

    fields = ("destination", "usage_name", "usage_count")

    @property
    def usage_name(self):
        """The broker's name for the limit."""
        return self.header("usageName")

    @property
    def usage_count(self):
        """The bytes in use."""
        return self.header("usageCount")


@cython.no_gc
cdef class BrokerEvent(Event):
    """Something has happened to the broker, or between it and others."""


@cython.no_gc
cdef class MasterBroker(BrokerEvent):
    """The broker is the master."""

    fields = ("broker_name", "broker_url")

    @property
    def broker_name(self):
        """The broker's name."""
        return self.header("originBrokerName")

    @property
    def broker_url(self):
        """The broker's own URL."""
        return self.header("originBrokerURL")


@cython.no_gc
cdef class BridgeEvent(BrokerEvent):
    """A network bridge comes or goes."""

    fields = ("remote_name", "remote_url")

    @property
    def remote_name(self):
        """The other broker's name."""
        return self.info.broker_name

    @property
    def remote_url(self):
        """The other broker's own URL."""
        return self.info.broker_url


@cython.no_gc
cdef class BridgeStarted(BridgeEvent):
    """A network bridge is up."""

    fields = (*BridgeEvent.fields, "remote_address", "created_by_duplex")

    @property
    def remote_address(self):
        """The other end of the link."""
        return self.header("remoteIp")

    @property
    def created_by_duplex(self):
        """Whether it is the return half of the other broker's duplex bridge."""
        return bool(self.header("createdByDuplex"))


@cython.no_gc
cdef class BridgeStopped(BridgeEvent):
    """A network bridge is down."""


@cython.no_gc
cdef class ForwardFailed(BrokerEvent):
    """A network bridge couldn't forward a message."""

    fields = ("destination", "message_id", "cause")

    @property
    def original(self):
        """The message, with its body."""
        return embedded(self)

    @property
    def message_id(self):
        """The id of the message."""
        return original_id(self)

    @property
    def cause(self):
        """The other broker's reason."""
        return self.header("cause")


@cython.no_gc
cdef class VirtualConsumerEvent(BrokerEvent):
    """Demand for a virtual destination comes or goes."""

    fields = ("destination", "consumer_id", "consumer_count", *WHO)

    @property
    def consumer_id(self):
        """The consumer's id."""
        return subject_id(self)

    @property
    def consumer_count(self):
        """The broker's count for the destination."""
        return self.header("consumerCount")


@cython.no_gc
cdef class VirtualConsumerStarted(VirtualConsumerEvent):
    """A consumer, or a queue, now takes what is sent to a virtual destination."""


@cython.no_gc
cdef class VirtualConsumerStopped(VirtualConsumerEvent):
    """That demand has ended."""
