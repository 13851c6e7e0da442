from libc.stdint cimport uint8_t, uint16_t

from amqfast._wire.native cimport Format, ow_output


cdef struct Hint:  # where an object was last put
    uint16_t slot
    uint8_t code


cdef class Writer:
    cdef Format format
    cdef ow_output out
    cdef ow_output flags  # a tight frame's booleans, until they move in front of its fields
    cdef size_t flag_count
    cdef int depth
    cdef list slots  # what the broker's cache holds
    cdef Hint hints[64]  # by address, which spares hashing the objects that every frame names
    cdef list replaced  # (slot, former value), to undo a frame that fails
    cdef bytes large  # the frame's large content, which stays out of `out`
    cdef size_t large_at

    cdef int use(self, Format format) except -1
    cdef Py_ssize_t write_frame(self, object command, Py_ssize_t limit) except -1
