"""The part of the engine that every message passes: routing in, requests and coalescing out."""

cimport cython
from cpython.time cimport time
from libc.stdint cimport INT32_MAX

from amqfast._core.guard cimport Guard
from amqfast._core.history cimport History
from amqfast._core.mailbox cimport Mailbox
from amqfast._wire.codec cimport Decoder, Encoder
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport Command, ExceptionResponse, MessageFrame, Response

from amqfast._core.refusals import error_for, is_goodbye
from amqfast._wire.structures import ShutdownInfo
from amqfast.errors import InvalidMessage

cdef Py_ssize_t WRITE_SIZE = 32 << 10
cdef Py_ssize_t OUTPUT_LIMIT = 1 << 20
# Sends further apart than this may each be waited for elsewhere, so they go out at once.
cdef double BURST_GAP = 30e-6
# A stream is at least this many frames in this many seconds.
cdef Py_ssize_t STREAM_FRAMES = 80
cdef double STREAM_PERIOD = 2e-3
cdef Py_ssize_t STREAM_ACKS = 128


cdef class Route(Mailbox):
    """Where one consumer's messages go. It is `deep` if its prefetch outlasts a short pause."""

    cdef int deliver(self, Message message) except -1:
        return self.put(message)

    cdef int write_acks(self) except -1:
        return 0


@cython.no_gc
@cython.freelist(256)
cdef class Request:
    """A command that stays with the hub until the broker answers it."""

    def __init__(self, Command command not None):
        self.command = command

    cpdef int answered(self, object error) except -1:
        return 0

    cpdef bint survives_link(self) except -1:
        """The link is gone: whether to send the command again on the next one."""
        return True

    def before_repeating(self):
        """Write whatever must go ahead of the command on a new link."""


@cython.final
cdef class Hub:
    """Callers hold `guard`.

    `on_output` asks the front to write. It is called when output should not wait, and for the first
    work after `dozing`; otherwise the front comes by within milliseconds, for as long as it finds
    `active` set. `outcome_of` asks it whether a thread or task has ended: False, True, or the
    exception that ended it. On closing, a task that has been told to stop counts as cancelled.
    """

    def __init__(self, on_command):
        self.guard = Guard()
        self.history = History()
        self.routes = {}
        self.requests = {}
        self.owing = []
        self.on_command = on_command
        self.dozing = True

    def unroute(self, consumer_value):
        self.routes.pop(consumer_value, None)
        self.recent = None

    def attach(self, Decoder decoder, Encoder encoder):
        self.decoder = decoder
        self.encoder = encoder

    def detach(self):
        self.online = self.streaming = False
        self.decoder = self.encoder = None

    def go_online(self, restore):
        """Let `restore` register everything anew, then repeat the unanswered requests in order."""
        cdef Request request
        unanswered = list(self.requests.values())
        self.online = True
        restore()
        refused = []
        for request in unanswered:
            if self.requests.get(request.command.command_id) is not request:
                continue
            if request.written and isinstance(request.command, MessageFrame):
                # The broker drops most repeats. The mark flags those that it can't recognise.
                (<MessageFrame>request.command).redelivery_counter = 1
                self.repeated += 1
            try:
                request.before_repeating()
                self.encoder.encode(request.command)
            except InvalidMessage as error:
                self.withdraw(request)
                refused.append((request, error))
            else:
                request.written = True
        # Whoever hears of a refusal may send again, and that must not overtake a repeat.
        for request, error in refused:
            request.answered(error)

    def receive(self, double now):
        """Act on every complete frame that the decoder holds."""
        cdef Decoder decoder = self.decoder
        cdef Route route
        cdef Request request
        while decoder is self.decoder:
            command = decoder.next_command()
            if command is None:
                break
            if type(command) is Message:
                if self.recent is None or (<Message>command).consumer_value != self.recent_value:
                    self.recent_value = (<Message>command).consumer_value
                    self.recent = self.routes.get(self.recent_value)
                route = self.recent
                if route is not None:
                    self.received += 1
                    self.burst_frames += route.deep
                    route.deliver(<Message>command)
            elif type(command) is Response:
                # Artemis may answer twice. The first answer counts.
                request = self.requests.pop((<Response>command).correlation_id, None)
                if request is not None:
                    self.burst_frames += 1
                    request.answered(None)
            elif type(command) is ExceptionResponse and command.correlation_id in self.requests:
                if is_goodbye(command.exception):
                    self.on_command(ShutdownInfo())
                else:
                    request = self.requests.pop(command.correlation_id)
                    request.answered(error_for(command.exception))
            else:
                self.on_command(command)
        self.active = True
        if now - self.burst_start >= STREAM_PERIOD:
            self.streaming = (
                self.burst_frames * STREAM_PERIOD >= STREAM_FRAMES * (now - self.burst_start)
            )
            self.burst_start = now
            self.burst_frames = 0

    def doze(self):
        self.dozing = True
        self.end_stream()

    def end_stream(self):
        """Someone waits for one answer, so reads and acks must not be held back to save work."""
        self.streaming = False
        self.burst_frames = 0

    cdef int next_command_id(self) noexcept:
        self.last_command_id = self.last_command_id % INT32_MAX + 1
        return self.last_command_id

    cpdef int emit(self, Command command) except -1:
        """Send a command that gets no answer. It matters to this link alone."""
        if self.online:
            command.command_id = self.next_command_id()
            command.response_required = False
            self.encoder.encode(command)
        return 0

    cpdef int submit(self, Request request) except -1:
        """Send a request now, or when there is a link again."""
        request.command.command_id = self.next_command_id()
        request.command.response_required = True
        if self.online:
            self.encoder.encode(request.command)
            request.written = True
        self.requests[request.command.command_id] = request
        return 0

    def submit_login(self, Request request):
        """Send the one request that comes before the hub is online."""
        self.submit(request)
        self.encoder.encode(request.command)

    def withdraw(self, Request request):
        """Neither wait for a request nor send it again."""
        if self.requests.get(request.command.command_id) is request:
            del self.requests[request.command.command_id]

    cdef int owe_acks(self, Route route) except -1:
        if not route.owes_acks:
            route.owes_acks = True
            self.owing.append(route)
        return 0

    cpdef int write_acks(self) except -1:
        return self.write_acks_of(len(self.owing)) if self.owing else 0

    def write_due_acks(self):
        """In a stream to very many consumers they take turns, or each ack would cover little."""
        self.write_acks_of(STREAM_ACKS if self.streaming else len(self.owing))

    cdef int write_acks_of(self, Py_ssize_t count) except -1:
        cdef Route route
        turn = self.owing[:count]
        del self.owing[:count]
        for route in turn:
            route.owes_acks = False
            route.write_acks()
        return 0

    cpdef bint has_room(self) noexcept:
        return not self.online or self.encoder.pending < OUTPUT_LIMIT

    cdef int stir(self, bint urgent) except -1:
        self.active = True
        if self.dozing:
            self.write_acks()
        if urgent or self.dozing:
            self.on_output()
        return 0

    cdef int stir_after_send(self, double now) except -1:
        cdef bint urgent = self.online and (
            self.encoder.pending >= WRITE_SIZE or now - self.last_send > BURST_GAP
        )
        self.sent += 1
        self.stir(urgent)
        self.last_send = time() if urgent else now
        return 0
