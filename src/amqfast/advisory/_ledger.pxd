cimport cython

from amqfast._core.mailbox cimport Mailbox
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConnectionInfo
from amqfast.advisory._event cimport Event


@cython.final
cdef class Peer:
    cdef Event opened
    cdef dict members


@cython.final
cdef class Ledger:
    cdef Mailbox outlet
    cdef frozenset wanted
    cdef object concerns
    cdef dict peers
    cdef dict places
    cdef dict tenants
    cdef set departed
    cdef readonly bint synced
    cdef bint spoken

    cdef int emit(self, Event event) except -1
    cdef ConnectionInfo owner_of(self, str connection_id)
    cdef Event place(self, object kind, str name)
    cdef bint is_ghost(self, Event start, object key) except -1
    cdef int note_departure(self, object key) except -1
    cdef int open_connection(self, Event event) except -1
    cdef int close_connection(self, Event event) except -1
    cdef int start(self, Event event, object key) except -1
    cdef bint stop(self, Event event, object key) except -1
    cdef int imply_stop(self, Event start, object key, Message cause) except -1
    cdef int add_destination(self, Event event) except -1
    cdef int remove_destination(self, Event event) except -1
