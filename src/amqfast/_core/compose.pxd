from amqfast._wire.structures cimport MessageFrame


cdef MessageFrame compose(object body, dict options, double now, bint compress, bint artemis)
