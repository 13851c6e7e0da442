from amqfast._wire.structures cimport MessageFrame


cpdef int set_body(MessageFrame frame, object body, bint compress, bint modified_keys=*) except -1
cpdef bytes encode_properties(object mapping, bint modified_keys=*)
cpdef bint nests(MessageFrame frame) except -1
