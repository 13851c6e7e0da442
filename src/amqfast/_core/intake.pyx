"""How a consumer's messages come in: sent ahead by the broker, or pulled one at a time."""

from cpython.time cimport time
from libc.math cimport ceil
from libc.stdint cimport int64_t

from amqfast._core.sink cimport Sink
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConsumerControl, MessagePull

# Pulls are short, so that a reader that has gone away doesn't keep a claim on the next message.
cdef double LONGEST_PULL = 1.0
cdef double PULL_GRACE = 2.0
# Artemis counts a lost link against every prefetched message, and dead-letters it at ten. So after
# a loss we pull, and prefetch again only behind the messages that have been counted this often.
cdef int WORN = 3
# Artemis follows each pull with a message to itself, which reaches us if prefetching has resumed.
cdef str PULL_MARKER = "_hornetq.forced.delivery.seq"


cdef class Intake(Sink):
    cdef int deliver(self, Message message) except -1:
        if self.markers_possible and not message.index.persistent:
            if message.get_property(PULL_MARKER, None) is not None:
                return self.ask_for_prefetch(self.info.prefetch_size)  # it has used up a credit
        message.position = self.arrived
        self.arrived += 1
        self.pulling = False
        if self.withheld_prefetch and message.redeliveries < WORN:
            self.ask_for_prefetch(self.withheld_prefetch)
        return self.put(message)

    def exhausted(self):
        if self.info.browser:
            self.browse_over = True
        elif self.pulling:
            self.pulling = False
            self.pull_answered = True
            if self.hub.artemis:
                # Artemis keeps the credit of an empty pull, and would send a message unasked.
                self.ask_for_prefetch(self.withheld_prefetch)
        self.fire()

    def link_lost(self):
        Sink.link_lost(self)
        self.pulling = False

    cpdef bint is_ready(self) except -1:
        if self.stopped or self.browse_over:
            return True
        if self.paused:
            return False
        return self.ready.size > 0 or (
            self.info.prefetch_size == 0 and self.hub.online and not self.pulling
        )

    cdef int withhold_prefetch(self) except -1:
        # Artemis ignores a pull from a composite.
        if self.hub.artemis and self.info.prefetch_size and "," not in self.info.destination.name:
            self.withheld_prefetch = self.info.prefetch_size
            self.markers_possible = True
            self.set_prefetch(0)
        return 0

    cdef int ask_for_prefetch(self, int prefetch) except -1:
        self.withheld_prefetch = 0
        self.set_prefetch(prefetch)
        return self.hub.emit(ConsumerControl(
            consumer_id=self.info.consumer_id, destination=self.info.destination, prefetch=prefetch
        ))

    cdef double pull_within(self, double seconds_left) except? -1:
        """Pull if that is needed, and give the time that the reader must wait."""
        if self.info.prefetch_size or not self.hub.online or self.ready.size:
            return seconds_left
        if seconds_left <= 0 and self.pull_answered:
            self.pull_answered = False
            return seconds_left
        if seconds_left < -LONGEST_PULL and not self.pulling:
            return seconds_left  # pulls go unanswered while the broker refuses the consumer
        cdef double seconds = max(0, min(seconds_left, LONGEST_PULL))
        if not self.pulling:
            self.write_acks()
            self.pulling = True
            self.pull_answered = False
            self.pull_deadline = time() + seconds + PULL_GRACE
            self.hub.emit(MessagePull(
                consumer_id=self.info.consumer_id,
                destination=self.info.destination,
                timeout=<int64_t>ceil(seconds * 1000) if seconds else -1,
            ))
        # The broker ends a pull, so that no message arrives with nobody left to take it.
        return max(seconds_left, self.pull_deadline - time())
