"""The broker's side of a consumer: what it has sent, and ranges of acknowledgements."""

from amqfast._core.hub cimport Hub, Route
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConsumerInfo, MessageAck

from amqfast.destinations import names_many

# Classic pages in 200 messages for each ack that it gets, so longer runs would starve a queue.
cdef Py_ssize_t LONGEST_STORED_RUN = 100
cdef Py_ssize_t LONGEST_TOPIC_RUN = 4096
cdef int DEEP_PREFETCH = 500


cdef bint is_checked(ConsumerInfo info) except -1:
    return info.subscription_name is not None or not info.destination.is_topic


cdef class Sink(Route):
    """Messages are numbered as they arrive; consecutive ones share an acknowledgement."""

    def __init__(self, Hub hub not None, ConsumerInfo info not None):
        Route.__init__(self, hub.guard)
        self.hub = hub
        self.info = info
        # Artemis serves each member of a composite apart. Classic looks a range up by ids, and one
        # id may be in several destinations; it checks no range of a plain topic subscription.
        self.runs_by_destination = names_many(info.destination) and (
            hub.artemis or is_checked(info)
        )
        self.set_prefetch(info.prefetch_size)

    def set_prefetch(self, int prefetch):
        self.info.prefetch_size = prefetch
        self.deep = prefetch >= DEEP_PREFETCH
        longest = LONGEST_STORED_RUN if is_checked(self.info) else LONGEST_TOPIC_RUN
        self.ack_threshold = max(1, min(prefetch // 2, longest))

    def link_lost(self):
        """What came over the old link can no longer be acknowledged."""
        self.link_start = self.arrived
        self.run_first = self.run_last = None
        self.run_count = self.extension = 0

    def exhausted(self):
        """The broker has nothing more: a pull came back empty, or a browse is over."""

    def leave(self):
        """Write what is owed, and give the `lastDeliveredSequenceId` to leave with."""
        self.write_acks()
        return -1

    cdef bint is_stale(self, Message message) noexcept:
        return message.position < self.link_start

    cdef MessageAck ack_for(self, AckType kind, Message first, Message last, Py_ssize_t count):
        cdef MessageAck ack = MessageAck.__new__(MessageAck)
        ack.consumer_id = self.info.consumer_id
        ack.destination = last.dispatch_destination
        ack.ack_type = kind
        ack.last_message_id = last.wire_id()
        ack.first_message_id = ack.last_message_id if first is last else first.wire_id()
        ack.message_count = count
        return ack

    cdef int consume(self, Message message) except -1:
        if self.run_count and not self.share_an_ack(self.run_last, message):
            self.write_acks()
        self.run_last = message
        self.run_count += 1
        if self.run_count == 1:
            self.run_first = message
            self.hub.owe_acks(self)
        if self.run_count >= self.ack_threshold:
            self.write_acks()
            self.hub.stir(True)
        elif self.run_count == 1:
            self.hub.stir(False)
        return 0

    cdef int write_acks(self) except -1:
        if self.run_count:
            self.hub.emit(self.ack_for(CONSUMED, self.run_first, self.run_last, self.run_count))
            self.narrow(self.run_count)
            self.run_first = self.run_last = None
            self.run_count = 0
        return 0

    cdef void narrow(self, Py_ssize_t count) noexcept:
        """Mirror the broker, which takes back a widening of the window as messages are settled."""
        self.extension = max(0, self.extension - count)


cdef class Tap(Sink):
    """A consumer inside the client. Messages are handled and acknowledged as they are read."""

    def __init__(self, Hub hub not None, ConsumerInfo info not None, handler=None):
        Sink.__init__(self, hub, info)
        self.handler = handler

    cdef int deliver(self, Message message) except -1:
        message.position = self.arrived
        self.arrived += 1
        self.consume(message)
        return self.handle(message)

    cdef int handle(self, Message message) except -1:
        self.handler(message)
        return 0
