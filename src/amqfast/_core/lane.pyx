"""Listeners that take turns on one thread or task."""

cimport cython
from cpython.time cimport monotonic
from libc.math cimport INFINITY

from amqfast._core.guard cimport Guard
from amqfast._core.mailbox cimport Mailbox, Signal
from amqfast._core.ring cimport Ring

from contextvars import ContextVar

# After this many seconds the next listener gets its turn, and so does the event loop.
cdef double TURN = 0.005
cdef Py_ssize_t ITEMS_BETWEEN_CLOCK_READS = 16

current_lane = ContextVar("amqfast_lane", default=None)


@cython.final
cdef class Listener(Signal):
    """A callback on a mailbox, which fires it. `failed` is told when the callback raises."""

    cdef readonly Lane lane
    cdef Mailbox mailbox
    cdef object callback
    cdef object failed
    cdef bint lined_up

    def __init__(self, Lane lane not None, Mailbox mailbox not None, callback, failed):
        self.lane = lane
        self.mailbox = mailbox
        self.callback = callback
        self.failed = failed

    cpdef int fire(self) except -1:
        if not (self.lined_up or self.lane.abandoned):
            self.lined_up = True
            self.lane.waiting.push(self)
        return self.lane.fire() if self.lane.waiters else 0


@cython.final
cdef class Lane(Signal):
    """Ready when a listener has work, or has been closed."""

    cdef Guard guard
    cdef Ring waiting
    cdef object item
    cdef Py_ssize_t until_clock_read
    cdef double turn_ends  # zero between turns
    cdef Py_ssize_t members
    cdef bint served
    cdef public object is_caller  # tells whether it is the lane's own thread or task that calls
    cdef readonly Listener running
    cdef readonly bint excused  # the running listener is closing its own consumer
    cdef readonly bint abandoned  # it was cancelled, and will never return
    cdef readonly Signal turn_over

    def __init__(self, Guard guard not None):
        self.guard = guard
        self.waiting = Ring()
        self.turn_over = Signal()

    cpdef bint is_ready(self) except -1:
        return self.waiting.size > 0

    def add(self, Listener listener not None):
        """True if the lane needs a thread or task."""
        self.members += 1
        listener.mailbox.listener = listener
        listener.fire()
        needed, self.served = not self.served, True
        return needed

    def goes_on(self):
        """Once this is false, the thread or task must leave: another may be starting."""
        with self.guard:
            self.served = self.members > 0
            return self.served

    def is_idle(self):
        return self.members > 0 and self.waiting.size == 0

    def serve(self, bint awaits):
        """Call listeners while there is work for them, up to the end of a turn.

        What one of them raises comes out of here, for `failed`. With `awaits`, so does a result
        that may be awaitable. Calling again says that the item has been handled.
        """
        while True:
            self.guard.acquire()
            try:
                self.guard.program_came = True
                self.item = None
                self.item = self.next_item()
            finally:
                self.guard.release()
            if self.item is None:
                return None
            result = self.running.callback(self.item)
            if result is not None and (awaits or hasattr(result, "cr_code")):
                return result

    def failed(self, error):
        if self.item is None:
            raise error
        with self.guard:
            self.running.failed(self.item, error)

    def abandon(self):
        self.abandoned = self.excused = True
        self.waiting.clear()
        self.turn_over.fire()

    cdef object next_item(self):
        cdef Mailbox mailbox
        while True:
            if self.running is None:
                self.running = <Listener>self.waiting.pop()
                if self.running is None:
                    self.turn_ends = 0
                    return None
            mailbox = self.running.mailbox
            mailbox.finish_previous(None)
            if self.time_is_up():
                self.end_turn(mailbox)
                return None
            item = mailbox.hand_out()
            if item is not None:
                return item
            self.end_turn(mailbox)

    cdef bint time_is_up(self) noexcept:
        self.until_clock_read -= 1
        if self.until_clock_read > 0:
            return False
        self.until_clock_read = ITEMS_BETWEEN_CLOCK_READS
        cdef double now = monotonic()
        if self.turn_ends == 0:
            self.turn_ends = now + TURN
        elif now >= self.turn_ends:
            self.turn_ends = 0
        return self.turn_ends == 0

    cdef int end_turn(self, Mailbox mailbox) except -1:
        cdef Listener listener = self.running
        self.running = None
        self.excused = listener.lined_up = False
        if mailbox.stopped:
            mailbox.listener = None
            self.members -= 1
            return self.turn_over.fire()
        if mailbox.ready.size == 0:
            mailbox.before_waiting(INFINITY)
        return listener.fire() if mailbox.is_ready() else 0


def excuse_caller():
    """A close and the listener that asked for it must not wait for each other.

    The listener's own call is let through. A task that it has started may or may not be awaited by
    it, so then the close waits for the listener, and the result, False, says that the task mustn't.
    """
    cdef Lane lane = current_lane.get()
    if lane is None or lane.running is None or not lane.running.mailbox.stopped or lane.excused:
        return True
    if not lane.is_caller():
        return False
    lane.excused = True
    lane.turn_over.fire()
    return True
