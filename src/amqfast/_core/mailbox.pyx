"""What the fronts wait on: signals, and mailboxes of messages or events."""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from amqfast._core.guard cimport Guard
from amqfast._core.ring cimport Ring

from types import GenericAlias

from amqfast.errors import Closed


def check_timeout(timeout):
    """Refuse what is neither None nor a number of seconds."""
    if timeout is None:
        return
    cdef double seconds
    try:
        seconds = timeout
    except TypeError:
        raise TypeError(f"timeout is a number of seconds, not {timeout!r}") from None
    if not seconds >= 0:
        raise ValueError(f"timeout must be zero or more seconds, not {timeout!r}")


cdef class Signal:
    """Something that becomes ready. Each of `waiters` is called once, under the guard."""

    def __cinit__(self):
        self.waiters = []

    @classmethod
    def __class_getitem__(cls, item):
        return GenericAlias(cls, item)

    cpdef bint is_ready(self) except -1:
        return False

    cpdef int fire(self) except -1:
        cdef Py_ssize_t called = 0
        waiters, self.waiters = self.waiters, []
        try:
            for waiter in waiters:
                waiter()
                called += 1
        except BaseException:
            # Ctrl-C must not leave anyone asleep. Waking twice is harmless.
            for waiter in waiters[called:]:
                waiter()
            raise
        return 0

    def forget(self, waiter):
        if waiter in self.waiters:
            self.waiters.remove(waiter)


cdef class Mailbox(Signal):
    """Items on their way to the program. Subclasses add acknowledgement.

    A `worker` is the thread or task that asks.
    """

    def __init__(self, Guard guard not None):
        self.guard = guard
        self.ready = Ring()

    cpdef bint is_ready(self) except -1:
        return self.stopped or (self.ready.size > 0 and not self.paused)

    cpdef int put(self, object item) except -1:
        if not self.stopped:
            self.ready.push(item)
            if (self.waiters or self.listener is not None) and not self.paused:
                self.fire()
        return 0

    cpdef int fire(self) except -1:
        if self.listener is not None:
            self.listener.fire()
        return Signal.fire(self) if self.waiters else 0

    def stop(self, error=None):
        """Hand out nothing more. Readers get `error`; without one, their loops end."""
        if not self.stopped:
            self.stopped = True
            self.error = error
            self.ready.clear()
            self.fire()

    cdef int finish_previous(self, object worker) except -1:
        """A worker has come back for more, so it is done with what it had."""
        return 0

    cdef object hand_out(self):
        return None if self.paused else self.ready.pop()

    cdef double before_waiting(self, double seconds_left) except? -1:
        """Get ready for a wait, and give the time that it needs."""
        return seconds_left

    cpdef object take(self, object worker=None):
        """The next item, or None without waiting."""
        self.guard.acquire()
        try:
            self.guard.program_came = True
            self.finish_previous(worker)
            return self.hand_out()
        finally:
            self.guard.release()

    cdef int turn_to(self, object worker) except -1:
        """What is handed out from now on goes to this worker."""
        return 0

    def take_more(self, first, Py_ssize_t limit, worker):
        """The batch that starts with `first`, the item that `worker` has just taken."""
        cdef list batch = [first]
        with self.guard:
            self.turn_to(worker)
            while len(batch) < limit:
                item = self.hand_out()
                if item is None:
                    break
                batch.append(item)
        return batch

    def patience(self, double seconds_left):
        """After an empty `take`: how long to wait. Not above zero once the time is up."""
        with self.guard:
            if self.stopped:
                raise self.error or Closed("the consumer is closed")
            return self.before_waiting(seconds_left)

    def iterate(self, wait, current_worker):
        """An iterator that calls `wait` for the next item whenever there is none."""
        return Items(self, wait, current_worker)


@cython.final
@cython.internal
cdef class Items:
    cdef Mailbox mailbox
    cdef object wait
    cdef object current_worker
    cdef object worker
    cdef unsigned long thread

    def __cinit__(self, Mailbox mailbox not None, wait, current_worker):
        self.mailbox = mailbox
        self.wait = wait
        self.current_worker = current_worker

    def __iter__(self):
        return self

    def __next__(self):
        cdef unsigned long thread = PyThread_get_thread_ident()
        with cython.critical_section(self):
            worker = self.worker if thread == self.thread else None
        if worker is None:
            worker = self.current_worker()
            with cython.critical_section(self):
                self.worker, self.thread = worker, thread
        item = self.mailbox.take(worker)
        if item is None:
            item = self.wait()
            if item is None:
                raise StopIteration
        return item
