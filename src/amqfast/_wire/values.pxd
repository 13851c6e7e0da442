from libc.stdint cimport uint8_t


cdef dict decode_map(const uint8_t* data, size_t size, bint typed)
cdef list decode_stream(const uint8_t* data, size_t size, bint typed)
cdef object find_value(const uint8_t* data, size_t size, object key, object default)
cdef bint map_nests(const uint8_t* data, size_t size) except -1
cdef bytes encode_map(object mapping, str noun, bint modified_keys)
cdef bytes encode_stream(object items)
cdef bytes snapshot(object buffer)
