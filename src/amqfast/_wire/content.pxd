from libc.stdint cimport uint8_t


cdef bytes inflate(int kind, const uint8_t* data, size_t size)
cdef object decode_body(int kind, const uint8_t* data, size_t size, bint compressed, bint typed)
