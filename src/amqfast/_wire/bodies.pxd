from libc.stdint cimport uint8_t

from amqfast._wire.structures cimport MessageFrame


cpdef int set_body(MessageFrame frame, object body, bint compress) except -1
cpdef bytes encode_properties(object mapping)
cpdef bint nests(MessageFrame frame) except -1
cdef object decode_body(int kind, const uint8_t* data, size_t size, bint compressed, bint typed)


cdef class EncodedMap:
    cdef bytes encoded(self)
