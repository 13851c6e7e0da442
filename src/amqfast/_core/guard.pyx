"""The one lock of a connection, cheap enough to take for every message."""

cimport cython
from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_get_thread_ident,
    PyThread_release_lock,
)


@cython.final
cdef class Guard:
    """A reentrant lock that touches the operating system only when two threads meet.

    The counters rest on the GIL, or on a critical section where there is none. `gate` stays
    locked, and a leaving owner opens it for exactly one contender. `program_came` is set when the
    program takes a message under it.
    """

    def __cinit__(self):
        self.gate = PyThread_allocate_lock()
        if self.gate == NULL:
            raise MemoryError
        PyThread_acquire_lock(self.gate, NOWAIT_LOCK)

    def __dealloc__(self):
        if self.gate != NULL:
            PyThread_release_lock(self.gate)
            PyThread_free_lock(self.gate)

    cdef void acquire(self) noexcept:
        cdef unsigned long me = PyThread_get_thread_ident()
        with cython.critical_section(self):
            if self.depth and self.owner == me:
                self.depth += 1
                return
            self.contenders += 1
            if self.contenders == 1:
                self.owner = me
                self.depth = 1
                return
        with nogil:
            PyThread_acquire_lock(self.gate, WAIT_LOCK)
        with cython.critical_section(self):
            self.owner = me
            self.depth = 1

    cdef void release(self) noexcept:
        with cython.critical_section(self):
            self.depth -= 1
            if self.depth == 0:
                self.contenders -= 1
                if self.contenders:
                    PyThread_release_lock(self.gate)

    def __enter__(self):
        self.acquire()

    def __exit__(self, kind, error, traceback):
        self.release()

    def held(self):
        """Whether this thread is inside already, as in a signal handler or a finalizer."""
        with cython.critical_section(self):
            return self.depth > 0 and self.owner == <unsigned long>PyThread_get_thread_ident()

    def forget_other_threads(self):
        """After `fork`, the threads that held or wanted the lock no longer exist."""
        if not self.held():
            self.depth = 0
        self.contenders = 1 if self.depth else 0
        PyThread_acquire_lock(self.gate, NOWAIT_LOCK)
