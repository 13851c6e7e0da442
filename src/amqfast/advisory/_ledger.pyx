"""What exists at the broker, as the events that started it. Both kinds of broker feed this."""

cimport cython

from amqfast._core.mailbox cimport Mailbox
from amqfast._wire.message cimport Message
from amqfast._wire.structures cimport ConnectionInfo
from amqfast.advisory._event cimport Event, new_event

from amqfast.advisory import events
from amqfast.destinations import Queue, TemporaryQueue, TemporaryTopic, Topic

cdef type TEMPORARY_QUEUE = TemporaryQueue, TEMPORARY_TOPIC = TemporaryTopic
cdef dict STOPS = {
    events.ConsumerStarted: events.ConsumerStopped,
    events.ProducerStarted: events.ProducerStopped,
    events.VirtualConsumerStarted: events.VirtualConsumerStopped,
}


cdef inline bint is_temporary(object destination) noexcept:
    return type(destination) is TEMPORARY_QUEUE or type(destination) is TEMPORARY_TOPIC


@cython.final
@cython.no_gc
cdef class Peer:
    """A connection. `members` holds the starts of its consumers and producers."""

    def __cinit__(self):
        self.members = {}


@cython.final
cdef class Ledger:
    """Drops repeated starts, completes stops, and passes the `wanted` classes on to `outlet`.

    `concerns`, if given, says whether an event's destination is of interest.
    """

    def __init__(self, Mailbox outlet not None, frozenset wanted not None, concerns):
        self.outlet = outlet
        self.wanted = wanted
        self.concerns = concerns
        self.forget()

    def forget(self):
        self.peers = {}
        self.places = {kind: {} for kind in (Queue, Topic, TemporaryQueue, TemporaryTopic)}
        self.tenants = {}  # the members on each temporary destination, by its name
        self.departed = set()
        self.synced = False

    def mark_synced(self):
        self.synced = self.spoken = True
        self.departed.clear()
        self.outlet.put(new_event(events.Synced, None))

    def mark_gap(self, str reason):
        """Forget everything, and say so, unless a gap is the last thing that was said."""
        if self.spoken:
            gap = new_event(events.Gap, None)
            gap.detail = reason
            self.outlet.put(gap)
        self.spoken = False
        self.forget()

    def starts(self):
        """The start of everything that exists."""
        cdef Peer peer
        cdef list found = []
        for peer in self.peers.values():
            if peer.opened is not None:
                found.append(peer.opened)
            found.extend(peer.members.values())
        for named in self.places.values():
            found.extend(named.values())
        return found

    cdef int emit(self, Event event) except -1:
        if type(event) in self.wanted and (self.concerns is None or self.concerns(event)):
            self.spoken = True
            self.outlet.put(event)
        return 0

    cdef ConnectionInfo owner_of(self, str connection_id):
        cdef Peer peer = <Peer>self.peers.get(connection_id)
        return None if peer is None or peer.opened is None else peer.opened.owner

    cdef Event place(self, object kind, str name):
        return <Event>(<dict>self.places[kind]).get(name)

    cdef bint is_ghost(self, Event start, object key) except -1:
        """A replay races with live events, so it may describe something that has just gone."""
        return start.replayed and key in self.departed

    cdef int note_departure(self, object key) except -1:
        if not self.synced:
            self.departed.add(key)
        return 0

    cdef int open_connection(self, Event event) except -1:
        cdef Event member
        cdef Peer peer = <Peer>self.peers.get(event.connection_id)
        if self.is_ghost(event, event.connection_id):
            return 0
        if peer is None:
            peer = self.peers[event.connection_id] = Peer.__new__(Peer)
        elif peer.opened is not None:
            return 0
        peer.opened = event
        event.owner = event.info
        for member in peer.members.values():
            member.owner = event.owner
        return self.emit(event)

    cdef int close_connection(self, Event event) except -1:
        cdef Peer peer = <Peer>self.peers.get(event.connection_id)
        self.note_departure(event.connection_id)
        if peer is not None:
            for key, start in list(peer.members.items()):
                self.imply_stop(start, key, event.message)
            self.peers.pop(event.connection_id, None)
            if peer.opened is not None:
                event.info = event.owner = peer.opened.owner
        return self.emit(event)

    cdef int start(self, Event event, object key) except -1:
        cdef Peer peer = <Peer>self.peers.get(event.connection_id)
        if self.is_ghost(event, key):
            return 0
        if peer is None:
            if self.is_ghost(event, event.connection_id):
                return 0
            peer = self.peers[event.connection_id] = Peer.__new__(Peer)
        if peer.members.setdefault(key, event) is not event:
            return 0
        if peer.opened is not None:
            event.owner = peer.opened.owner
        if is_temporary(event.destination):
            self.tenants.setdefault(event.destination.name, {})[key] = event
        return self.emit(event)

    cdef bint stop(self, Event event, object key) except -1:
        """Complete a stop from its start, and emit it. False if no start is known."""
        cdef Peer peer = <Peer>self.peers.get(event.connection_id)
        cdef Event start = None if peer is None else <Event>peer.members.pop(key, None)
        self.note_departure(key)
        if start is None:
            return False
        if peer.opened is None and not peer.members:
            del self.peers[event.connection_id]
        if is_temporary(start.destination):
            name = start.destination.name
            del self.tenants[name][key]
            if not self.tenants[name]:
                del self.tenants[name]
        event.destination = start.destination
        event.info = start.info
        event.owner = start.owner
        self.emit(event)
        return True

    cdef int imply_stop(self, Event start, object key, Message cause) except -1:
        """The broker announces no stop once the connection or temporary destination has gone."""
        cdef Event event = new_event(STOPS[type(start)], cause)
        event.connection_id = start.connection_id
        self.stop(event, key)
        return 0

    cdef int add_destination(self, Event event) except -1:
        cdef dict named = <dict>self.places[type(event.destination)]
        if self.is_ghost(event, event.destination):
            return 0
        if named.setdefault(event.destination.name, event) is not event:
            return 0
        event.owner = self.owner_of(event.connection_id)
        return self.emit(event)

    cdef int remove_destination(self, Event event) except -1:
        name = event.destination.name
        cdef Event start = <Event>(<dict>self.places[type(event.destination)]).pop(name, None)
        self.note_departure(event.destination)
        if is_temporary(event.destination) and name in self.tenants:
            for key, tenant in list(self.tenants[name].items()):
                self.imply_stop(tenant, key, event.message)
        if start is None:
            event.owner = self.owner_of(event.connection_id)
        else:
            event.connection_id = start.connection_id
            event.owner = start.owner
        return self.emit(event)
