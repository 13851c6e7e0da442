"""What the program has seen, so that a repeat after a lost link is dropped or flagged.

An acknowledgement gets no answer, and a broker that was killed forgets what it had delivered.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint64_t

cdef uint64_t DEPTH = 1 << 16


@cython.final
cdef class History:
    """Costs one store a message. It is consulted only while `armed`, after a link was lost."""

    def __cinit__(self):
        self.recent = <uint64_t *>PyMem_Malloc(DEPTH * sizeof(uint64_t))
        if self.recent == NULL:
            raise MemoryError
        self.finished = set()
        self.unfinished = {}

    def __dealloc__(self):
        PyMem_Free(self.recent)

    cdef void record(self, uint64_t key) noexcept:
        self.recent[self.recorded % DEPTH] = key
        self.recorded += 1

    cdef int note_finished(self, uint64_t key) except -1:
        """The program finished a message whose link is gone."""
        self.record(key)
        self.finished.add(key)
        self.armed = True
        return 0

    cdef int note_unfinished(self, uint64_t key, int failures) except -1:
        """The program has seen a message that the broker will send again."""
        if <uint64_t>len(self.unfinished) >= DEPTH:
            del self.unfinished[next(iter(self.unfinished))]
        self.unfinished[key] = failures
        self.armed = True
        return 0

    def arm(self):
        self.finished = {self.recent[index] for index in range(min(self.recorded, DEPTH))}
        self.armed = True

    def disarm(self):
        self.finished.clear()
        self.unfinished.clear()
        self.armed = False
