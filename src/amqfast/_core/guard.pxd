cimport cython
from cpython.pythread cimport PyThread_type_lock


@cython.final
cdef class Guard:
    cdef PyThread_type_lock gate
    cdef unsigned long owner
    cdef int depth
    cdef int contenders
    cdef public bint program_came

    cdef void acquire(self) noexcept
    cdef void release(self) noexcept
