from amqfast._wire.native cimport Format, ow_output


cdef class Writer:
    cdef Format format
    cdef ow_output out
    cdef ow_output flags  # a tight frame's booleans, until they move in front of its fields
    cdef size_t flag_count
    cdef int depth
    cdef list slots  # what the broker's cache holds
    cdef list replaced  # (slot, former value), to undo a frame that fails
    cdef bytes large  # the frame's large content, which stays out of `out`
    cdef size_t large_at

    cdef int use(self, Format format) except -1
    cdef Py_ssize_t write_frame(self, object command, Py_ssize_t limit) except -1
