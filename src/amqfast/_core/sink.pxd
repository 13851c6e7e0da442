from libc.stdint cimport int64_t

from amqfast._core.hub cimport Hub, Route
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConsumerInfo, MessageAck


cdef enum AckType:
    DELIVERED = 0
    POISON = 1
    CONSUMED = 2
    EXPIRED = 6


cdef class Sink(Route):
    cdef Hub hub
    cdef readonly ConsumerInfo info
    cdef readonly int64_t arrived
    cdef int64_t link_start
    cdef Py_ssize_t ack_threshold
    cdef Py_ssize_t extension
    cdef Message run_first
    cdef Message run_last
    cdef Py_ssize_t run_count
    cdef bint runs_by_destination

    cdef inline bint share_an_ack(self, Message earlier, Message later) except -1:
        return later.position == earlier.position + 1 and not (
            self.runs_by_destination
            and later.dispatch_destination is not earlier.dispatch_destination
            and later.dispatch_destination != earlier.dispatch_destination
        )

    cdef bint is_stale(self, Message message) noexcept
    cdef MessageAck ack_for(self, AckType kind, Message first, Message last, Py_ssize_t count)
    cdef int consume(self, Message message) except -1
    cdef void narrow(self, Py_ssize_t count) noexcept


cdef class Tap(Sink):
    cdef object handler

    cdef int handle(self, Message message) except -1
