"""Counting what a snapshot holds, by destination or by owner. For `top` and `metrics`.

A snapshot may hold 100,000 of anything, so the keys are plain tuples that C code makes and hashes.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple, TypeVar

import amqfast
from amqfast import advisory

K = TypeVar("K", bound=Hashable)
Place = tuple[str, str]
"""A destination's scheme and name."""

place_of: Callable[[advisory.Event], Place] = attrgetter("destination.scheme", "destination.name")

_WILDCARDS = ("*", ">")


class Use(NamedTuple):
    """How many use a destination. A wildcard or a composite counts for all that it covers."""

    consumers: int
    producers: int


class Holdings(NamedTuple):
    """What one owner has at the broker."""

    connections: int
    consumers: int
    producers: int
    temporaries: int


def by_destination(snapshot: advisory.Snapshot) -> dict[Place, Use]:
    """Every destination, and every wildcard that is in use. Browsers aren't counted."""
    consumers = _spread(each for each in snapshot.consumers if not each.browser)
    producers = _spread(snapshot.producers)
    places = dict.fromkeys([*map(place_of, snapshot.destinations), *consumers, *producers])
    consumers.update(_through_wildcards(consumers, places))
    return {place: Use(consumers.get(place, 0), producers.get(place, 0)) for place in places}


def by_owner(snapshot: advisory.Snapshot, key: Callable[[advisory.Event], K]) -> dict[K, Holdings]:
    """`key` is given each connection. What has no known connection is given itself."""
    keys = {each.connection_id: key(each) for each in snapshot.connections}

    def count(events: Iterable[advisory.Event]) -> Counter[K]:
        return Counter(
            keys[each.connection_id] if each.connection_id in keys else key(each) for each in events
        )

    connections = Counter(keys.values())
    consumers, producers = count(snapshot.consumers), count(snapshot.producers)
    temporary = count(temporaries(snapshot))
    return {
        owner: Holdings(
            connections.get(owner, 0),
            consumers.get(owner, 0),
            producers.get(owner, 0),
            temporary.get(owner, 0),
        )
        for owner in {**connections, **consumers, **producers, **temporary}
    }


def temporaries(snapshot: advisory.Snapshot) -> list[advisory.DestinationAdded]:
    """The temporary queues and topics."""
    return [each for each in snapshot.destinations if each.destination.is_temporary]


def address_of(event: advisory.Event) -> str:
    """`10.0.0.7:50412`, or nothing if it isn't known."""
    return (event.address or "").rpartition("://")[2]


def host_of(event: advisory.Event) -> str:
    """The address without its port."""
    host, _, port = address_of(event).rpartition(":")
    return host if host and port.isdigit() else address_of(event)


def _spread(events: Iterable[advisory.Event]) -> Counter[Place]:
    """Counts by place, with each composite under its members."""
    counts: Counter[Place] = Counter()
    composites: list[amqfast.Destination] = []
    for event in events:
        if (where := event.destination) is None:
            continue
        if "," in where.name:
            composites += set(where.members)
        else:
            counts[where.scheme, where.name] += 1
    counts.update((member.scheme, member.name) for member in composites)
    return counts


def _through_wildcards(counts: Counter[Place], places: Iterable[Place]) -> Counter[Place]:
    """Patterns are many but their shapes few, so each name is respelled in each shape."""
    patterns: Counter[Place] = Counter()
    shapes = set()
    for (scheme, name), count in counts.items():
        if _is_pattern(name):
            segments = list(_up_to_the_rest(name.split(".")))
            patterns[scheme, ".".join(segments)] += count
            shapes.add(tuple(each if each in _WILDCARDS else None for each in segments))
    reached: Counter[Place] = Counter()
    for scheme, name in places if shapes else ():
        if _is_pattern(name):
            continue
        segments = name.split(".")
        for shape in shapes:
            if len(segments) >= len(shape) - 1 if shape[-1] == ">" else len(segments) == len(shape):
                spelling = ".".join([wild or segments[at] for at, wild in enumerate(shape)])
                if count := patterns.get((scheme, spelling), 0):
                    reached[scheme, name] += count
    return reached


def _is_pattern(name: str) -> bool:
    return ("*" in name or ">" in name) and any(each in _WILDCARDS for each in name.split("."))


def _up_to_the_rest(segments: list[str]) -> Iterator[str]:
    for segment in segments:
        yield segment
        if segment == ">":
            return
