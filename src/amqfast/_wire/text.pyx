"""Strings and destinations from wire bytes. Short ones recur, so the latest are reused."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject, PyObject_GenericSetAttr, PyTypeObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr, memcmp, memcpy

from amqfast._wire.native cimport (
    FREE_THREADED,
    QUEUE,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_ASCII,
    PyUnicode_New,
    ow_hash,
    ow_is_ascii,
    ow_standardize,
)

from amqfast.destinations import Queue, TemporaryQueue, TemporaryTopic, Topic
from amqfast.errors import ProtocolError


cdef extern from "Python.h":
    object PyType_GenericAlloc(PyTypeObject* type, Py_ssize_t items)

cdef enum:
    TABLE_SIZE = 4096
    LONGEST_REUSED = 200

cdef struct Recent:
    PyObject* name
    PyObject* destination
    int code

# The GIL guards these tables. Without one, they stay empty.
cdef PyObject* recent_names[TABLE_SIZE]
cdef Recent recent_destinations[TABLE_SIZE]

cdef tuple DESTINATION_TYPES = (Queue, Topic, TemporaryQueue, TemporaryTopic)  # by type code


cdef str decode_text(const uint8_t* data, size_t size):
    """Read UTF-8, standard or modified: Java sends each where the other is expected."""
    cdef uint8_t* standard = NULL
    if size > 1 and ow_is_ascii(data, size):
        text = PyUnicode_New(size, 127)
        memcpy(PyUnicode_DATA(text), data, size)
        return <str>text
    try:
        if memchr(data, 0xED, size) or memchr(data, 0xC0, size):
            standard = <uint8_t*>PyMem_Malloc(size)
            if standard == NULL:
                raise MemoryError
            size = ow_standardize(data, size, standard)
            data = standard
        return PyUnicode_DecodeUTF8(<const char*>data, size, "surrogatepass")
    except UnicodeDecodeError as error:
        raise ProtocolError(f"a string is not UTF-8: {error.reason}") from None
    finally:
        PyMem_Free(standard)


cdef inline bint spells(PyObject* name, const uint8_t* data, size_t size) noexcept:
    return (
        name != NULL
        and <size_t>PyUnicode_GET_LENGTH(<object>name) == size
        and memcmp(PyUnicode_DATA(<object>name), data, size) == 0
    )


cdef inline void keep(PyObject** slot, object value) noexcept:
    cdef PyObject* old = slot[0]
    Py_INCREF(value)
    slot[0] = <PyObject*>value
    Py_XDECREF(old)


cdef str decode_name(const uint8_t* data, size_t size):
    """`decode_text` for a string that is likely to come again."""
    if FREE_THREADED or size > LONGEST_REUSED:
        return decode_text(data, size)
    cdef PyObject** slot = &recent_names[ow_hash(data, size) % TABLE_SIZE]
    if spells(slot[0], data, size):
        return <str>slot[0]
    name = decode_text(data, size)
    if PyUnicode_IS_ASCII(name):
        keep(slot, name)
    return name


cdef object decode_destination(int code, const uint8_t* data, size_t size):
    cdef Recent* slot = &recent_destinations[(ow_hash(data, size) + code) % TABLE_SIZE]
    if slot.code == code and spells(slot.name, data, size):
        return <object>slot.destination
    name = decode_text(data, size)
    # The constructor would trim the name, and the broker must get its own spelling back.
    destination = PyType_GenericAlloc(<PyTypeObject*>DESTINATION_TYPES[code - QUEUE], 0)
    PyObject_GenericSetAttr(destination, "name", name)
    if not FREE_THREADED and size <= LONGEST_REUSED and PyUnicode_IS_ASCII(name):
        slot.code = code
        keep(&slot.name, name)
        keep(&slot.destination, destination)
    return destination


cdef int destination_code(object value) except -1:
    """The type code of a destination; zero for anything else."""
    cdef int offset
    for offset in range(4):
        if type(value) is DESTINATION_TYPES[offset]:
            return QUEUE + offset
    for offset in range(4):
        if isinstance(value, DESTINATION_TYPES[offset]):
            return QUEUE + offset
    return 0
