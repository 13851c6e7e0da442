"""Events on their way to the program, in bounded memory."""

cimport cython

from amqfast._core.guard cimport Guard
from amqfast._core.mailbox cimport Mailbox
from amqfast.advisory._event cimport Event


@cython.final
cdef class Backlog(Mailbox):
    """Calls `on_overflow` when unread events take more than `limit` bytes.

    A replay is as large as the broker's state, so it raises the limit by its own size.
    """

    cdef Py_ssize_t limit
    cdef Py_ssize_t weight
    cdef Py_ssize_t replay_weight
    cdef object on_overflow

    def __init__(self, Guard guard not None, Py_ssize_t limit, on_overflow):
        Mailbox.__init__(self, guard)
        self.limit = limit
        self.on_overflow = on_overflow

    def begin_replay(self):
        """Whether the reader has made enough room for one."""
        if self.weight > self.limit // 4:
            return False
        self.replay_weight = 0
        return True

    cpdef int put(self, object item) except -1:
        cdef Event event = <Event?>item
        self.weight += event.weight
        Mailbox.put(self, event)
        if event.replayed:
            self.replay_weight += event.weight
        elif self.weight > self.limit + self.replay_weight:
            self.on_overflow()
        return 0

    cdef object hand_out(self):
        event = Mailbox.hand_out(self)
        if event is not None:
            self.weight -= (<Event>event).weight
        return event
