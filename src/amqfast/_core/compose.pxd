from amqfast._wire.structures cimport MessageFrame


cdef struct Dialect:
    bint artemis
    bint modified_keys


cdef Dialect dialect_of(bint artemis, object version) except *
cdef MessageFrame compose(object body, dict options, double now, bint compress, Dialect dialect)
