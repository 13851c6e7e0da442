"""The program's side of a consumer: handing messages out, and settling them."""

cimport cython
from cpython.time cimport time
from libc.stdint cimport int64_t, uint64_t

from amqfast._core.hub cimport Hub
from amqfast._core.intake cimport Intake
from amqfast._core.ring cimport Ring
from amqfast._core.sink cimport CONSUMED, DELIVERED, EXPIRED, POISON, AckType
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConsumerInfo, JavaException, MessageAck

from itertools import islice

from amqfast.destinations import names_many
from amqfast.errors import Closed


cdef enum Stage:
    UNSEEN = 0
    HELD
    RETRYING
    COMMITTING
    SETTLED

# Workers that have ended drift to the front, so each request need look only there.
cdef int HANDS_CHECKED = 8
cdef double HANDS_INTERVAL = 0.25


cdef list still_held(list messages):
    return [message for message in messages if (<Message>message).stage == HELD]


@cython.final
cdef class Tickets:
    """Numbers the messages of one session in the order in which the program got them."""

    cdef int64_t issued


@cython.final
cdef class Inbox(Intake):
    """`consumer` takes the rare decisions: cumulative acks, and what follows a failure.

    A message that the program has seen and not settled is in `in_hand` until the next request for
    one, and from then on in `unsettled`, which is in the order of handing out. In automatic mode
    `hands` then notes who has it, since one worker's request says nothing of another's message.
    """

    cdef object consumer
    cdef Tickets tickets
    cdef Ring in_hand
    cdef object worker
    cdef dict hands
    cdef dict unsettled
    cdef Message newest_seen
    cdef bint automatic, individual, check_expiry, stored, many_destinations
    cdef bint open_ranges, retries_unsorted
    cdef uint64_t salt

    def __init__(self, Hub hub, ConsumerInfo info, consumer, Tickets tickets, mode, check_expiry):
        Intake.__init__(self, hub, info)
        self.consumer = consumer
        self.tickets = tickets
        self.in_hand = Ring()
        self.hands = {}
        self.unsettled = {}
        self.automatic = mode == "auto"
        self.individual = mode == "individual"
        self.check_expiry = check_expiry and not info.browser
        destination = info.destination
        self.stored = not (info.browser or destination.is_temporary) and (
            info.subscription_name is not None or not destination.is_topic
        )
        self.many_destinations = names_many(destination)
        # Classic forgets what it sent from a topic that is deleted, and then ignores a range that
        # starts there. Its window would shrink for good, so these ranges start at the oldest.
        self.open_ranges = (
            self.automatic
            and self.many_destinations
            and destination.is_topic
            and not (self.stored or hub.artemis)
        )
        self.salt = <int64_t>hash(
            info.subscription_name or (None if self.many_destinations else destination)
        )

    cdef uint64_t key(self, Message message) except? 0:
        """One id may be in several queues and subscriptions, each a delivery of its own."""
        cdef uint64_t key = message.fingerprint() ^ self.salt
        return key + <int64_t>hash(message.destination) if self.many_destinations else key

    def link_lost(self):
        """The broker sends stored messages again. All others exist only here, so they stay."""
        cdef Message message
        self.stow()
        Intake.link_lost(self)
        self.newest_seen = None
        if self.stored:
            while (message := <Message>self.ready.pop()) is not None:
                if self.hub.artemis and self.hub.history.is_finished(self.key(message)):
                    self.hub.history.shared.add(self.key(message))
            self.paused = False
            self.withhold_prefetch()
            for message in self.unsettled.values():
                self.hub.history.note_unfinished(self.key(message), message.failures)
            self.unsettled = {
                position: message
                for position, message in self.unsettled.items()
                if message.stage == HELD
            }

    # To the program

    cdef object hand_out(self):
        cdef Message message
        while self.ready.size and not self.paused:
            message = <Message>self.ready.pop()
            if message.stage == SETTLED:
                continue
            if self.check_expiry and message.expires_at and message.expires_at < time() * 1000:
                self.dispose(message, EXPIRED, None)
                continue
            if message.stage == UNSEEN:
                if self.hub.history.armed and self.stored and self.is_finished_repeat(message):
                    self.consume(message)
                    continue
                self.newest_seen = message
            elif self.retries_unsorted:
                self.sort_retries(message)
                continue
            self.tickets.issued += 1
            message.ticket = self.tickets.issued
            message.stage = HELD
            if not self.info.browser:
                message.owner = self
            self.in_hand.push(message)
            self.pull_answered = False
            return message
        if self.browse_over:
            self.consumer.finish_browsing()
        return None

    cdef int sort_retries(self, Message message) except -1:
        """Messages come again in the broker's order, whichever failed first."""
        cdef dict retries = {}
        while message is not None and message.stage != UNSEEN:
            retries[message.position] = message
            message = <Message>self.ready.pop()
        if message is not None:
            self.ready.push_front(message)
        for position in sorted(retries, reverse=True):
            self.ready.push_front(retries[position])
        self.retries_unsorted = False
        return 0

    cdef bint is_finished_repeat(self, Message message) except -1:
        key = self.key(message)
        failures = self.hub.history.unfinished.pop(key, None)
        if failures is not None:
            message.failures = failures
            message.redeliveries = max(message.redeliveries, failures, 1)
        if not self.hub.history.is_finished(key):
            return False
        # Artemis's dead-letter queue holds a copy for each subscription that failed, all under one
        # id. So there a known id is only flagged, unless it must be the delivery that was finished.
        if self.hub.artemis and (not message.redeliveries or key in self.hub.history.shared):
            message.redeliveries = max(message.redeliveries, 1)
            return False
        return True

    cdef int finish_previous(self, object worker) except -1:
        cdef Message message
        if self.stopped:
            return 0
        if not self.automatic:
            self.stow()
            return self.widen(self.ack_threshold)
        if worker is not self.worker:
            self.turn_to(worker)
        if self.hands:
            self.empty_hands()
        while self.in_hand.size:
            message = <Message>self.in_hand.pop()
            if message.stage == HELD:
                self.settle(message)
        return 0

    cdef int turn_to(self, object worker) except -1:
        if worker is not self.worker:
            self.stow()
            self.worker = worker
        return 0

    cdef int empty_hands(self) except -1:
        """Settle what the asking worker had, and what workers that have ended left behind."""
        for worker in list(islice(self.hands, HANDS_CHECKED)):
            outcome = worker is not self.worker and self.outcome_of(worker, False)
            if outcome is True:
                self.settle_all(still_held(self.hands.pop(worker)))
            elif outcome is not False:
                self.consumer.worker_failed(still_held(self.hands.pop(worker)), outcome)
        self.settle_all(still_held(self.hands.pop(self.worker, [])))
        return self.widen(self.ack_threshold) if self.hands else 0

    cdef object outcome_of(self, object worker, bint closing):
        return worker is not None and self.hub.outcome_of(worker, closing)

    def settle_on_closing(self):
        """Settle what the program has, but not what a worker has failed on."""
        self.stow()
        for worker, messages in list(self.hands.items()):
            if not isinstance(self.outcome_of(worker, True), BaseException):
                self.settle_all(still_held(messages))

    cdef int stow(self) except -1:
        cdef Message message
        while self.in_hand.size:
            message = <Message>self.in_hand.pop()
            if message.stage != SETTLED:
                if message.redeliveries:
                    self.unsettled.pop(message.position, None)  # it moves to the end
                self.unsettled[message.position] = message
                if self.automatic:
                    self.hands.setdefault(self.worker, []).append(message)
        return 0

    cdef int widen(self, Py_ssize_t least) except -1:
        """Keep the messages that the program holds from using up the prefetch."""
        cdef Message newest = self.newest_seen
        cdef Message message
        if len(self.unsettled) - self.extension < least or self.info.prefetch_size == 0:
            return 0
        self.write_acks()
        if newest is None or newest.stage == SETTLED or newest.stage == COMMITTING:
            # The broker wants the id of a message that it still holds for us.
            for message in reversed(self.unsettled.values()):
                if not self.is_stale(message) and message.stage != COMMITTING:
                    newest = message
                    break
            else:
                return 0
        cdef Py_ssize_t count = len(self.unsettled) - self.extension
        self.extension += count
        self.hub.emit(self.ack_for(DELIVERED, newest, newest, count))
        return self.hub.stir(True)

    cdef double before_waiting(self, double seconds_left) except? -1:
        if self.paused:
            return seconds_left
        if not self.hub.streaming:
            # The broker may have set a smaller prefetch without saying so.
            self.write_acks()
            self.widen(1)
        seconds_left = self.pull_within(seconds_left)
        # A worker may fail at any time, and only a request notices.
        return min(seconds_left, HANDS_INTERVAL) if self.hands else seconds_left

    # Settling

    cdef MessageAck ack_for(self, AckType kind, Message first, Message last, Py_ssize_t count):
        cdef MessageAck ack = Intake.ack_for(self, kind, first, last, count)
        if self.open_ranges and kind == CONSUMED and not self.unsettled:
            ack.first_message_id = None
        return ack

    cdef int release(self, Message message) except -1:
        message.stage = SETTLED
        message.owner = None
        if message is self.newest_seen:
            self.newest_seen = None
        if self.unsettled:
            self.unsettled.pop(message.position, None)
        return 0

    cdef int settle(self, Message message) except -1:
        self.release(message)
        if self.is_stale(message):
            return self.hub.history.note_finished(self.key(message)) if self.stored else 0
        if self.stored:
            self.hub.history.record(self.key(message))
        return self.consume(message)

    cdef int dispose(self, Message message, AckType kind, JavaException cause) except -1:
        cdef MessageAck ack
        self.release(message)
        if not self.is_stale(message):
            ack = self.ack_for(kind, message, message, 1)
            ack.poison_cause = cause
            self.hub.emit(ack)
            self.narrow(1)
            self.hub.stir(kind == POISON or self.ready.size == 0)
        return 0

    def held(self, Message up_to=None):
        """What the program has and hasn't settled, in the broker's order."""
        cdef Message message
        self.stow()
        positions = []
        for position, message in self.unsettled.items():
            if message.stage == HELD:
                if up_to is not None and message.ticket > up_to.ticket:
                    break
                positions.append(position)
        return [self.unsettled[position] for position in sorted(positions)]

    def settle_all(self, list messages):
        for message in messages:
            self.settle(message)

    def acknowledge(self, Message message):
        with self.guard:
            if not self.may_settle(message):
                return
            if self.automatic or self.individual:
                self.settle(message)
            else:
                self.consumer.acknowledge_up_to(message)

    def reject(self, Message message, cause, redeliver):
        with self.guard:
            if self.may_settle(message):
                self.consumer.failed([message], cause or "rejected", redeliver)

    cdef bint may_settle(self, Message message) except -1:
        if message.stage == HELD and self.consumer is None:
            raise Closed("the consumer is closed, and the broker has taken the message back")
        return message.stage == HELD

    def is_held(self, Message message):
        return message.stage == HELD

    def count_failure(self, Message message):
        """Take a message back from the program, and give the number of its failures."""
        self.stow()
        message.stage = RETRYING
        message.failures += 1
        return message.failures

    def retry(self, list messages):
        """Put messages at the front again, unless the broker is going to resend them."""
        cdef Message message
        for message in messages:
            message.stage = RETRYING
            if self.stored and self.is_stale(message):
                self.unsettled.pop(message.position, None)
                self.hub.history.note_unfinished(self.key(message), message.failures)
            elif not self.stopped:
                self.hub.redelivered += 1
                self.ready.push_front(self.next_delivery(message))
                self.retries_unsorted = True
        self.fire()

    cdef Message next_delivery(self, Message message):
        """The program may still hold the earlier delivery, which must not change."""
        cdef Message again = message._delivered_again()
        again.stage = RETRYING
        self.release(message)
        self.unsettled[again.position] = again
        return again

    def dead_letter(self, Message message, JavaException cause):
        if self.stored and self.is_stale(message):
            self.retry([message])
        else:
            self.hub.dead_lettered += 1
            self.dispose(message, POISON, cause)

    def enlist(self, list messages, transaction_id):
        """Acknowledge messages inside a transaction that is about to be committed."""
        cdef Message message
        cdef MessageAck ack
        cdef Py_ssize_t start = 0, end
        self.write_acks()
        for message in messages:
            message.stage = COMMITTING
        live = [message for message in messages if not self.is_stale(message)]
        for end in range(1, len(live) + 1):
            if end == len(live) or not self.share_an_ack(live[end - 1], live[end]):
                ack = self.ack_for(CONSUMED, live[start], live[end - 1], end - start)
                ack.transaction_id = transaction_id
                self.hub.emit(ack)
                start = end

    def committed(self, list messages):
        for message in messages:
            self.release(message)
        self.narrow(len(messages))

    def leave(self):
        cdef Message message, last = None
        self.stow()
        self.write_acks()
        for message in self.unsettled.values():
            if not self.is_stale(message) and (last is None or message.position > last.position):
                last = message
        self.unsettled, self.hands = {}, {}
        self.consumer = self.newest_seen = self.worker = None
        return -1 if last is None else last.wire_id().broker_sequence_id
