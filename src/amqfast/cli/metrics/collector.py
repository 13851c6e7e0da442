"""A monitor's picture as Prometheus metrics. Each scrape makes its series anew."""

import heapq
import threading
import zlib
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

import amqfast
from amqfast import advisory
from amqfast.cli import _census
from amqfast.cli._census import Place
from amqfast.cli._monitor import Monitor, Picture
from amqfast.text import printable

K = TypeVar("K", bound=Hashable)
Labels = tuple[str, ...]

_LONGEST_LABEL = 200
_OTHER = "(other)"
_DESTINATION = ("type", "destination")
_CLIENT = ("client_id", "user", "host")
_SCHEMES = ("queue", "topic", "temp-queue", "temp-topic")


class _Seats(Generic[K]):
    """At most `limit` subjects have labels. One keeps its seat while it exists, because a seat
    that changed hands with each scrape would leave Prometheus with any number of series."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.taken: set[K] = set()
        self.standing = 0

    def update(self, weights: Mapping[K, int]) -> None:
        self.taken.intersection_update(weights)
        if free := self._limit - len(self.taken):
            waiting = (subject for subject in weights if subject not in self.taken)
            self.taken.update(heapq.nlargest(free, waiting, key=weights.__getitem__))
        self.standing = len(weights) - len(self.taken)


class BrokerCollector(Collector):
    def __init__(self, monitor: Monitor, limit: int, only: Sequence[amqfast.Destination]) -> None:
        self._monitor = monitor
        self._only = only
        self._destinations: _Seats[Place] = _Seats(limit)
        self._clients: _Seats[Labels] = _Seats(limit)
        self._lock = threading.Lock()

    def collect(self) -> list[Metric]:
        with self._lock:
            picture = self._monitor.picture()
            return [
                *self._health(picture),
                *_totals(picture),
                *self._by_destination(picture),
                *self._by_client(picture),
                _gauge(
                    "unlabelled",
                    "Subjects past --limit, which are summed under (other).",
                    ["subject"],
                    {
                        ("destination",): self._destinations.standing,
                        ("client",): self._clients.standing,
                    },
                ),
            ]

    def _health(self, picture: Picture) -> Iterator[Metric]:
        conn, stale_for = self._monitor.conn, picture.stale_for
        broker: Labels = (conn.broker_kind, _label(conn.broker_name or ""))
        yield _gauge("broker_info", "Which broker this is.", ["kind", "name"], {broker: 1})
        for name, meaning, value in (
            ("up", "1 while there is a link to the broker.", conn.state == "connected"),
            ("stale", "1 while the gauges show the last known state.", stale_for is not None),
            ("stale_seconds", "How long they have been stale.", stale_for or 0),
            ("queue_counts_up", "1 while the broker gives counts.", picture.counts is not None),
        ):
            yield _gauge(name, meaning, [], {(): value})
        yield _counter(
            "reconnects", "Times the link was restored.", [], {(): conn.stats.reconnects}
        )
        yield _counter("gaps", "Times that trouble may have been missed.", [], {(): picture.gaps})

    def _by_destination(self, picture: Picture) -> Iterator[Metric]:
        uses = _census.by_destination(picture.snapshot)
        counted = picture.counts.queues if picture.counts else {}
        queues = {
            ("queue", name): queue for name, queue in counted.items() if ("queue", name) in uses
        }
        weights = {place: sum(use) for place, use in uses.items() if self._may_have_labels(place)}
        for place in queues.keys() & weights.keys():
            weights[place] += queues[place].depth or 0
        self._destinations.update(weights)
        seated = {place: (place[0], _label(place[1])) for place in self._destinations.taken}

        def summed(values: Mapping[Place, int]) -> Counter[Labels]:
            sums: Counter[Labels] = Counter()
            for place, value in values.items():
                sums[seated.get(place) or (place[0], _OTHER)] += value
            return sums

        for role in _census.Use._fields:
            values = summed({place: getattr(use, role) for place, use in uses.items()})
            yield _gauge(f"destination_{role}", f"Its {role}.", _DESTINATION, values)
        for field, meaning in (
            ("depth", "Messages in the queue, with those in flight."),
            ("in_flight", "Messages that consumers hold."),
        ):
            values = summed({place: getattr(queue, field) for place, queue in queues.items()})
            yield _gauge(f"queue_{field}", meaning, _DESTINATION, values)
        # A sum of counters would fall when one of them goes, so these have no (other).
        for field in ("enqueued", "dequeued"):
            values = summed(
                {at: getattr(queues[at], field) for at in queues.keys() & seated.keys()}
            )
            yield _counter(f"queue_{field}", f"Messages {field}.", _DESTINATION, values)
        troubles: dict[Labels, int] = {
            (*seated[place], kind.__name__): trouble.times
            for (kind, place), trouble in picture.troubles.items()
            if place in seated
        }
        yield _counter("destination_trouble", "Its trouble.", (*_DESTINATION, "event"), troubles)
        self._monitor.forget_trouble([key for key in picture.troubles if key[1] not in uses])

    def _may_have_labels(self, place: Place) -> bool:
        scheme, name = place
        if scheme.startswith("temp-"):  # each name is used once
            return False
        if not self._only:
            return True
        destination = amqfast.as_destination(f"{scheme}://{name}")
        return any(pattern.covers(destination) for pattern in self._only)

    def _by_client(self, picture: Picture) -> Iterator[Metric]:
        holdings = _census.by_owner(picture.snapshot, _client_labels)
        self._clients.update({client: sum(held) for client, held in holdings.items()})
        seated = {client: tuple(map(_label, client)) for client in self._clients.taken}
        for index, role in enumerate(_census.Holdings._fields):
            sums: Counter[Labels] = Counter()
            for client, held in holdings.items():
                sums[seated.get(client) or (_OTHER,) * len(_CLIENT)] += held[index]
            yield _gauge(f"client_{role}", f"Its {role}.", _CLIENT, sums)


def _totals(picture: Picture) -> Iterator[Metric]:
    snapshot = picture.snapshot
    for role in ("connections", "consumers", "producers"):
        yield _gauge(role, f"The broker's {role}.", [], {(): len(getattr(snapshot, role))})
    schemes = Counter(each.destination.scheme for each in snapshot.destinations)
    values: dict[Labels, int] = {(scheme,): schemes[scheme] for scheme in _SCHEMES}
    yield _gauge("destinations", "The broker's destinations.", ["type"], values)
    values = {(kind.__name__,): times for kind, times in picture.totals.items()}
    yield _counter("trouble", "Dead letters, expiry, slow consumers and so on.", ["event"], values)


def _client_labels(event: advisory.Event) -> Labels:
    client_id = event.client_id or ""
    if client_id.startswith(("ID:", "amqfast-")):  # made up anew for each connection
        client_id = "(generated)"
    return client_id, event.user or "", _census.host_of(event)


def _label(name: str) -> str:
    """A name that has to be escaped or cut gets a checksum, so that it stays distinct."""
    text = printable(name)
    if text == name and len(text) <= _LONGEST_LABEL:
        return text
    return f"{text[:_LONGEST_LABEL]}~{zlib.crc32(ascii(name).encode()):08x}"


def _gauge(
    name: str, meaning: str, labels: Sequence[str], values: Mapping[Labels, float]
) -> Metric:
    return _filled(GaugeMetricFamily(f"amqfast_{name}", meaning, labels=labels), values)


def _counter(
    name: str, meaning: str, labels: Sequence[str], values: Mapping[Labels, float]
) -> Metric:
    return _filled(CounterMetricFamily(f"amqfast_{name}", meaning, labels=labels), values)


def _filled(
    family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[Labels, float]
) -> Metric:
    for labels, value in sorted(values.items()):
        family.add_metric(labels, value)
    return family
