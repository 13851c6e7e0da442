from amqfast._core.sink cimport Sink


cdef class Intake(Sink):
    cdef bint browse_over
    cdef bint pulling
    cdef bint pull_answered
    cdef bint markers_possible
    cdef int withheld_prefetch
    cdef double pull_deadline

    cdef int withhold_prefetch(self) except -1
    cdef int ask_for_prefetch(self, int prefetch) except -1
    cdef double pull_within(self, double seconds_left) except? -1
