cimport cython
from libc.stdint cimport int64_t

from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConnectionInfo


@cython.no_gc
cdef class Event:
    cdef readonly Message message
    cdef readonly bint replayed
    cdef unsigned int weight  # about the bytes that it keeps alive
    cdef readonly object destination
    cdef readonly object info
    cdef readonly str connection_id
    cdef ConnectionInfo owner
    cdef int64_t milliseconds
    cdef object detail  # what a class can't read from `message` or `info`

    cdef object header(self, str name)


cdef Event new_event(type kind, Message message)
