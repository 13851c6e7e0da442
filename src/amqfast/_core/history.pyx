"""What the program has seen, so that a repeat after a lost link is dropped or flagged.

An acknowledgement gets no answer, and a broker that was killed forgets what it had delivered.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint64_t
from libc.string cimport memset

cdef uint64_t DEPTH = 1 << 16
cdef int SLOT_BITS = 17
cdef uint64_t SLOTS = 1 << SLOT_BITS


@cython.final
cdef class History:
    """Costs one store a message. It is consulted only while `armed`, after a link was lost.

    `recent` is a ring of keys. `finished` is a hash table made from it on arming, in which zero
    marks a free slot. Both have a fixed size, where a `set` would take ten times the memory.
    """

    def __cinit__(self):
        self.recent = <uint64_t *>PyMem_Malloc(DEPTH * sizeof(uint64_t))
        if self.recent == NULL:
            raise MemoryError
        self.unfinished = {}
        self.shared = set()

    def __dealloc__(self):
        PyMem_Free(self.recent)
        PyMem_Free(self.finished)

    cdef void record(self, uint64_t key) noexcept:
        self.recent[self.recorded % DEPTH] = key
        self.recorded += 1

    cdef uint64_t *slot(self, uint64_t key) noexcept:
        """Where `key` is, or would go."""
        cdef uint64_t index = (key * 0x9E3779B97F4A7C15ULL) >> (64 - SLOT_BITS)
        while self.finished[index] and self.finished[index] != key:
            index = (index + 1) & (SLOTS - 1)
        return &self.finished[index]

    cdef bint is_finished(self, uint64_t key) noexcept:
        return self.finished != NULL and self.slot(key)[0] != 0

    cdef int note_finished(self, uint64_t key) except -1:
        """The program finished a message whose link is gone."""
        self.record(key)
        if self.finished == NULL or self.indexed >= SLOTS * 3 // 4:
            self.arm()
        else:
            self.slot(key)[0] = key
            self.indexed += 1
        return 0

    cdef int note_unfinished(self, uint64_t key, int failures) except -1:
        """The program has seen a message that the broker will send again."""
        if <uint64_t>len(self.unfinished) >= DEPTH:
            del self.unfinished[next(iter(self.unfinished))]
        self.unfinished[key] = failures
        self.armed = True
        return 0

    def arm(self):
        cdef uint64_t index
        if self.finished == NULL:
            self.finished = <uint64_t *>PyMem_Malloc(SLOTS * sizeof(uint64_t))
            if self.finished == NULL:
                raise MemoryError
        memset(self.finished, 0, SLOTS * sizeof(uint64_t))
        self.indexed = min(self.recorded, DEPTH)
        for index in range(self.indexed):
            self.slot(self.recent[index])[0] = self.recent[index]
        self.armed = True

    def disarm(self):
        PyMem_Free(self.finished)
        self.finished = NULL
        self.unfinished.clear()
        self.shared.clear()
        self.armed = False
