cimport cython
from cpython.ref cimport PyObject


@cython.final
cdef class Ring:
    cdef PyObject **slots
    cdef Py_ssize_t capacity
    cdef Py_ssize_t head
    cdef Py_ssize_t size

    cdef int grow(self) except -1
    cdef int push(self, object item) except -1
    cdef int push_front(self, object item) except -1
    cdef object pop(self)
    cdef void clear(self) noexcept
