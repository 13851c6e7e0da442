"""A queue with C calls: `collections.deque` has none, and its methods cost as much as a scan."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_DECREF, Py_INCREF, Py_XDECREF, PyObject


@cython.final
cdef class Ring:
    """Invisible to the cycle collector, so its owner empties it on closing."""

    def __dealloc__(self):
        self.clear()
        PyMem_Free(self.slots)

    cdef int grow(self) except -1:
        cdef Py_ssize_t index, capacity = max(8, 2 * self.capacity)
        cdef PyObject **slots = <PyObject **>PyMem_Malloc(capacity * sizeof(PyObject *))
        if slots == NULL:
            raise MemoryError
        for index in range(self.size):
            slots[index] = self.slots[(self.head + index) & (self.capacity - 1)]
        PyMem_Free(self.slots)
        self.slots, self.capacity, self.head = slots, capacity, 0
        return 0

    cdef int push(self, object item) except -1:
        if self.size == self.capacity:
            self.grow()
        Py_INCREF(item)
        self.slots[(self.head + self.size) & (self.capacity - 1)] = <PyObject *>item
        self.size += 1
        return 0

    cdef int push_front(self, object item) except -1:
        if self.size == self.capacity:
            self.grow()
        Py_INCREF(item)
        self.head = (self.head - 1) & (self.capacity - 1)
        self.slots[self.head] = <PyObject *>item
        self.size += 1
        return 0

    cdef object pop(self):
        """The oldest item, or None."""
        if self.size == 0:
            return None
        cdef object item = <object>self.slots[self.head]
        Py_DECREF(item)
        self.head = (self.head + 1) & (self.capacity - 1)
        self.size -= 1
        return item

    cdef void clear(self) noexcept:
        while self.size:
            self.size -= 1
            Py_XDECREF(self.slots[(self.head + self.size) & (self.capacity - 1)])
