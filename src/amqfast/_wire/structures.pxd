from libc.stdint cimport int8_t, int64_t, uint64_t


cdef class Structure:
    cdef int type_code(self) noexcept


cdef class Id(Structure):
    cdef uint64_t digest(self) noexcept


cdef class TransactionId(Id):
    pass


cdef class JavaException(Structure):
    cdef public str java_class
    cdef public str message
    cdef public tuple stack
    cdef public JavaException cause


include "class_declarations.pxi"
