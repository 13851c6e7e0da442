cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from amqfast._wire.native cimport Format
from amqfast._wire.reading cimport Embedded, Mark, MessageIndex, Reader, Reference
from amqfast._wire.structures cimport MessageFrame, MessageId


@cython.final
cdef class Frame:
    cdef const uint8_t* data
    cdef uint32_t size
    cdef uint32_t flags_end
    cdef Format format
    cdef Reference* references
    cdef uint32_t reference_count
    cdef Embedded* embedded
    cdef size_t block_size
    cdef object buffer  # owns `data`, if that wasn't copied


cdef Frame keep_frame(Reader* r, object buffer)


@cython.final
cdef class Message:
    # Set when the dispatch is scanned.
    cdef int64_t consumer_value
    cdef int64_t expires_at
    cdef object dispatch_destination  # the one that Java's acknowledgements name
    cdef int redeliveries

    # The engine's own. The collector doesn't see `owner`, so a cycle through it must be cut.
    cdef int failures
    cdef int stage
    cdef object owner
    cdef int64_t position
    cdef int64_t ticket

    cdef Frame frame
    cdef int code
    cdef Mark start
    cdef MessageIndex index  # plain headers, such as `index.broker_in_time`, are read from here
    cdef int lookups
    cdef object known_body
    cdef object known_structure
    cdef object known_properties

    cdef int scan(self, Reader* r, int code) except -1
    cdef uint64_t fingerprint(self) except? 0
    cpdef MessageId wire_id(self)
    cpdef MessageFrame unpack(self)
    cdef object get_destination(self)
    cdef object get_data_structure(self)
    cdef object get_property(self, object key, object default)
    cdef bint has_target_consumer(self) except -1


@cython.final
cdef class Properties:
    cdef Message message

    cdef bytes encoded(self)
