from amqfast._core.guard cimport Guard
from amqfast._core.ring cimport Ring


cdef class Signal:
    cdef readonly list waiters

    cpdef bint is_ready(self) except -1
    cpdef int fire(self) except -1


cdef class Mailbox(Signal):
    cdef Guard guard
    cdef Ring ready
    cdef Signal listener
    cdef readonly bint stopped
    cdef readonly object error
    cdef public bint paused

    cpdef int put(self, object item) except -1
    cdef int finish_previous(self, object worker) except -1
    cdef int turn_to(self, object worker) except -1
    cdef object hand_out(self)
    cdef double before_waiting(self, double seconds_left) except? -1
    cpdef object take(self, object worker=*)
