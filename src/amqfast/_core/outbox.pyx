"""A producer's work for each message: its id, the window, and the broker's confirmation.

Outside transactions every send asks for an answer, also a buffered one. So Classic parks a send to
a full destination where it would block the whole connection, a refusal names its message, and what
is unanswered when a link breaks can be repeated.
"""

cimport cython
from cpython.time cimport time
from libc.stdint cimport int64_t

from amqfast._core.compose cimport Dialect, compose, dialect_of
from amqfast._core.hub cimport Hub, Request
from amqfast._core.mailbox cimport Signal
from amqfast._wire.structures cimport DestinationInfo, MessageFrame, MessageId, ProducerInfo

from amqfast.destinations import Queue, names_many
from amqfast.errors import Closed, InvalidDestination, InvalidMessage

# What a message takes beside its body and properties, roughly.
cdef Py_ssize_t OVERHEAD = 256


@cython.final
cdef class Outbox(Signal):
    """Ready when everything buffered has been answered. `producer` hears of refusals."""

    cdef Hub hub
    cdef object producer
    cdef ProducerInfo info
    cdef object destination
    cdef object transaction
    cdef str id_prefix
    cdef int64_t sequence
    cdef Py_ssize_t window
    cdef Py_ssize_t buffered_bytes
    cdef bint compress, confirm_all, probes
    cdef object probed_link
    cdef Dialect dialect
    cdef readonly Py_ssize_t buffered
    cdef public object failure
    cdef public object closed

    def __init__(self, Hub hub, ProducerInfo info, producer, transaction, window, target):
        self.hub = hub
        self.info = info
        self.destination = info.destination
        self.producer = producer
        self.transaction = transaction
        self.id_prefix = f"{info.producer_id}:"
        self.window = window
        self.compress = target.compress
        self.confirm_all = target.always_sync_send
        offer = producer.engine.wire_format.properties or {}
        self.dialect = dialect_of(hub.artemis, offer.get("ProviderVersion"))
        self.probes = (
            hub.artemis
            and transaction is None
            and type(self.destination) is Queue
            and not names_many(self.destination)
        )

    cpdef bint is_ready(self) except -1:
        return self.buffered == 0

    cpdef bint has_room(self) except -1:
        if self.transaction is not None:
            return self.hub.online and self.hub.has_room()
        return self.buffered_bytes < self.window and self.hub.has_room()

    cpdef int check(self) except -1:
        """Raise what stops this producer from sending. A refusal is raised once."""
        if self.failure is not None:
            failure, self.failure = self.failure, None
            raise failure
        if self.closed is not None:
            raise Closed("the producer is closed") if self.closed is True else self.closed
        return 0

    cpdef MessageFrame prepare(self, body, dict options, double now=0):
        cdef MessageFrame frame = compose(body, options, now or time(), self.compress, self.dialect)
        if frame.destination is None:
            frame.destination = self.destination
            if self.destination is None:
                raise InvalidMessage("this producer has no destination: name one with destination=")
        elif self.destination is not None and frame.destination != self.destination:
            raise InvalidMessage(
                f"this producer sends to {self.destination}: to send to {frame.destination} too,"
                " make one without a destination"
            )
        return frame

    def send(self, body, dict options):
        """The message's id if that needed no wait. Otherwise its frame, for `Producer.send`."""
        cdef double now = time()
        cdef MessageFrame frame = self.prepare(body, options, now)
        self.hub.guard.acquire()
        try:
            self.check()
            if self.needs_answer(frame) or not self.has_room():
                return frame
            return self.buffer(frame, now)
        finally:
            self.hub.guard.release()

    cpdef bint needs_answer(self, MessageFrame frame) noexcept:
        return self.transaction is None and (frame.persistent or self.confirm_all)

    cpdef str number(self, MessageFrame frame):
        """Give a frame its id. Frames must be written in this order, or repeats get lost."""
        cdef MessageId message_id = MessageId.__new__(MessageId)
        if self.probes and self.probed_link is not self.hub.encoder:
            self.probe()
        self.sequence += 1
        message_id.producer_id = frame.producer_id = self.info.producer_id
        message_id.producer_sequence_id = self.sequence
        frame.message_id = message_id
        return f"{self.id_prefix}{self.sequence}"

    cdef int probe(self) except -1:
        """Artemis never answers a link's first sends to a queue that has been deleted for good."""
        cdef Probe probe = Probe(DestinationInfo(destination=self.destination))
        probe.outbox = self
        self.probed_link = self.hub.encoder
        return self.hub.submit(probe)

    cdef int refuse_unanswered(self, object error) except -1:
        cdef Request request
        self.probed_link = None
        for request in list(self.hub.requests.values()):
            command = request.command
            if isinstance(command, MessageFrame) and command.producer_id == self.info.producer_id:
                self.hub.withdraw(request)
                request.answered(error)
        return 0

    cpdef str buffer(self, MessageFrame frame, double now=0):
        """Send without waiting for the answer."""
        cdef str message_id = self.number(frame)
        cdef Buffered request
        if self.transaction is not None:
            frame.transaction_id = self.transaction.join()
            if frame.transaction_id is not None:
                self.hub.emit(frame)
        else:
            request = Buffered.__new__(Buffered)
            request.command = frame
            request.outbox = self
            request.size = OVERHEAD
            if frame.content is not None:
                request.size += len(frame.content)
            if frame.marshalled_properties is not None:
                request.size += len(frame.marshalled_properties)
            self.hub.submit(request)
            self.buffered += 1
            self.buffered_bytes += request.size
        self.hub.stir_after_send(now or time())
        return message_id

    def write_batch(self, list frames, transaction_id, bint repeated):
        cdef MessageFrame frame
        for frame in frames:
            frame.transaction_id = transaction_id
            frame.redelivery_counter = repeated
            self.hub.emit(frame)
            self.hub.sent += 1
            # The broker starts on the first frames while the rest are encoded.
            self.hub.stir(self.hub.sent % 128 == 0)


@cython.final
@cython.no_gc
@cython.internal
cdef class Probe(Request):
    """Asks for the producer's queue, just ahead of a send."""

    cdef Outbox outbox

    cpdef int answered(self, object error) except -1:
        return self.outbox.refuse_unanswered(error) if isinstance(error, InvalidDestination) else 0


@cython.final
@cython.no_gc
@cython.internal
cdef class Buffered(Request):
    cdef Outbox outbox
    cdef Py_ssize_t size

    cpdef int answered(self, object error) except -1:
        cdef Outbox outbox = self.outbox
        outbox.buffered -= 1
        outbox.buffered_bytes -= self.size
        if error is not None:
            outbox.producer.refused(self.command, error)
        if outbox.waiters and outbox.buffered_bytes <= outbox.window // 2:
            outbox.fire()
        return 0
