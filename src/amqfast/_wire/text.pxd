from libc.stdint cimport uint8_t


cdef str decode_text(const uint8_t* data, size_t size)
cdef str decode_name(const uint8_t* data, size_t size)
cdef object decode_destination(int code, const uint8_t* data, size_t size)
cdef int destination_code(object value) except -1
