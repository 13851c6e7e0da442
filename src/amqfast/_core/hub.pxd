cimport cython
from libc.stdint cimport int64_t

from amqfast._core.guard cimport Guard
from amqfast._core.history cimport History
from amqfast._core.mailbox cimport Mailbox
from amqfast._wire.codec cimport Decoder, Encoder
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport Command


cdef class Route(Mailbox):
    cdef bint owes_acks
    cdef bint deep

    cdef int deliver(self, Message message) except -1
    cdef int write_acks(self) except -1


cdef class Request:
    cdef readonly Command command
    cdef readonly bint written

    cpdef int answered(self, object error) except -1
    cpdef bint survives_link(self) except -1


@cython.final
cdef class Hub:
    cdef readonly Guard guard
    cdef readonly History history
    cdef readonly dict routes
    cdef readonly dict requests
    cdef readonly bint online
    cdef readonly bint streaming
    cdef public bint artemis
    cdef public bint dozing
    cdef public bint active
    cdef public object on_output
    cdef public object outcome_of
    cdef readonly int64_t received
    cdef public int64_t sent
    cdef public int64_t repeated
    cdef readonly int64_t redelivered
    cdef readonly int64_t dead_lettered

    cdef Decoder decoder
    cdef Encoder encoder
    cdef object on_command
    cdef Route recent  # messages come in runs
    cdef int64_t recent_value
    cdef list owing
    cdef int last_command_id
    cdef double last_send
    cdef double burst_start
    cdef Py_ssize_t burst_frames

    cdef int next_command_id(self) noexcept
    cpdef int emit(self, Command command) except -1
    cpdef int submit(self, Request request) except -1
    cdef int owe_acks(self, Route route) except -1
    cpdef int write_acks(self) except -1
    cdef int write_acks_of(self, Py_ssize_t count) except -1
    cpdef bint has_room(self) noexcept
    cdef int stir(self, bint urgent) except -1
    cdef int stir_after_send(self, double now) except -1
