cimport cython
from libc.stdint cimport uint64_t


@cython.final
cdef class History:
    cdef uint64_t *recent
    cdef uint64_t recorded
    cdef bint armed
    cdef uint64_t *finished
    cdef uint64_t indexed
    cdef dict unfinished
    cdef set shared  # finished keys that other, unseen messages have too

    cdef void record(self, uint64_t key) noexcept
    cdef uint64_t *slot(self, uint64_t key) noexcept
    cdef bint is_finished(self, uint64_t key) noexcept
    cdef int note_finished(self, uint64_t key) except -1
    cdef int note_unfinished(self, uint64_t key, int failures) except -1
