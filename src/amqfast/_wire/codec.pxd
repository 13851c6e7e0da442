cimport cython
from libc.stdint cimport uint8_t

from amqfast._wire.native cimport Format
from amqfast._wire.reading cimport Reference, Slot
from amqfast._wire.writing cimport Writer


@cython.final
cdef class Decoder:
    cdef public bint producer_acks
    cdef Format format
    cdef Py_ssize_t limit
    cdef Slot* slots
    cdef Reference* references
    cdef object failure
    cdef object home  # the ordinary buffer, as a memoryview
    cdef object buffer  # `home`, or a larger one while it is needed
    cdef uint8_t* data
    cdef Py_ssize_t capacity
    cdef Py_ssize_t start  # the bytes from here to `end` are still to be decoded
    cdef Py_ssize_t end

    cpdef object writable(self)
    cpdef wrote(self, Py_ssize_t count)
    cpdef object next_command(self)


@cython.final
cdef class Encoder:
    cdef readonly Py_ssize_t pending
    cdef Writer writer
    cdef Py_ssize_t limit
    cdef object chunks  # output that precedes the writer's buffer

    cpdef Py_ssize_t encode(self, command) except -1
    cpdef object take(self)
