"""OpenWire's commands and ids. All but the base classes come from `codegen/table.py`."""

cimport cython

from amqfast._wire.native cimport ow_mix


def _rebuild(cls, values):
    return cls(**values)


@cython.no_gc
cdef class Structure:
    """A record of OpenWire fields, whose names are in `fields`. Unset ones are zero or None."""

    fields = ()

    def __init__(self, **values):
        for name, value in values.items():
            try:
                setattr(self, name, value)
            except AttributeError:
                raise TypeError(f"{type(self).__name__} has no field {name!r}") from None

    cdef int type_code(self) noexcept:
        return 0

    def __eq__(self, other):
        if type(other) is not type(self):
            return NotImplemented
        return _values(self) == _values(other)

    def __reduce__(self):
        return _rebuild, (type(self), _values(self))

    def __repr__(self):
        shown = []
        for name, value in _values(self).items():
            if not value:
                continue
            if name in ("password", "network_properties", "remote_blob_url"):  # may hold a login
                shown.append(f"{name}=***")
            elif isinstance(value, bytes) and len(value) > 32:
                shown.append(f"{name}=<{len(value)} bytes>")
            else:
                shown.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


cdef dict _values(structure):
    return {name: getattr(structure, name) for name in structure.fields}


@cython.no_gc
cdef class Id(Structure):
    """An identifier: immutable and hashable. `str()` gives the text that Java shows."""

    cdef uint64_t digest(self) noexcept:
        """A hash that makes no objects, for the ids that go with every message."""
        cdef ProducerId producer
        cdef ConsumerId consumer
        cdef MessageId message
        cdef LocalTransactionId transaction
        if isinstance(self, MessageId):
            message = <MessageId>self
            if message.producer_id is None:
                return _digest(hash(message.text_view), message.producer_sequence_id, 0)
            return _digest(message.producer_id.digest(), message.producer_sequence_id, 0)
        if isinstance(self, ProducerId):
            producer = <ProducerId>self
            return _digest(hash(producer.connection_id), producer.session_id, producer.value)
        if isinstance(self, ConsumerId):
            consumer = <ConsumerId>self
            return _digest(~hash(consumer.connection_id), consumer.session_id, consumer.value)
        if isinstance(self, LocalTransactionId):
            transaction = <LocalTransactionId>self
            return _digest(hash(transaction.connection_id), transaction.value, 0)
        if isinstance(self, ConnectionId):
            return hash((<ConnectionId>self).value)
        return hash(_identity(self))

    def __hash__(self):
        return <Py_hash_t>(self.digest() >> 1)

    def __eq__(self, other):
        if type(other) is not type(self):
            return NotImplemented
        return self is other or _identity(self) == _identity(other)

    def __str__(self):
        cdef MessageId message
        cdef XATransactionId xid
        if isinstance(self, MessageId):
            message = <MessageId>self
            if message.text_view is not None:
                return f"ID:{message.text_view.removeprefix('ID:')}"
            return f"{message.producer_id}:{message.producer_sequence_id}"
        if isinstance(self, XATransactionId):
            xid = <XATransactionId>self
            return (
                f"XID:[{xid.format_id},globalId={_java_hex(xid.global_transaction_id)}"
                f",branchId={_java_hex(xid.branch_qualifier)}]"
            )
        text = ":".join([str(part) for part in _identity(self)])
        return f"TX:{text}" if isinstance(self, LocalTransactionId) else text


cdef inline uint64_t _digest(uint64_t seed, uint64_t first, uint64_t second) noexcept:
    return ow_mix(ow_mix(seed, first), second)


cdef tuple _identity(Id value):
    cdef MessageId message
    if isinstance(value, ProducerId):
        producer = <ProducerId>value
        return producer.connection_id, producer.session_id, producer.value
    if isinstance(value, ConsumerId):
        consumer = <ConsumerId>value
        return consumer.connection_id, consumer.session_id, consumer.value
    if isinstance(value, MessageId):
        message = <MessageId>value
        origin = message.text_view if message.producer_id is None else message.producer_id
        return origin, message.producer_sequence_id
    return tuple(_values(value).values())


cdef str _java_hex(bytes data):
    """Java widens each byte to a signed int, and pads nothing."""
    return "".join([f"{byte | 0xFFFFFF00 if byte > 127 else byte:x}" for byte in list(data or b"")])


@cython.no_gc
cdef class TransactionId(Id):
    """Identifies a transaction, local or distributed."""


@cython.no_gc
cdef class JavaException(Structure):
    """A Java exception, as data. `stack` holds (class, method, file, line) tuples."""

    fields = ("java_class", "message", "stack", "cause")

    def __init__(
        self, str java_class=None, str message=None, tuple stack=(), JavaException cause=None
    ):
        self.java_class = java_class
        self.message = message
        self.stack = stack
        self.cause = cause

    def __str__(self):
        return f"{self.java_class}: {self.message}" if self.message else f"{self.java_class}"

    def __repr__(self):
        return f"JavaException({self.java_class!r}, {self.message!r})"


include "class_definitions.pxi"
