"""What `top` can show, as plain tables. Nothing here knows of the terminal."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

import amqfast
from amqfast import advisory
from amqfast.cli import _census
from amqfast.cli._census import Place, address_of, host_of, place_of
from amqfast.cli._monitor import Picture
from amqfast.destinations import names_many

Row = tuple[Any, ...]
"""A value for each column, and then the row's key."""


class Column(NamedTuple):
    """`field` names it in JSON. Text has a `share` of the width that is left; numbers have none."""

    field: str
    heading: str
    width: int
    share: int = 0
    is_number: bool = False


def _number(field: str, heading: str, width: int = 6) -> Column:
    return Column(field, heading, width, is_number=True)


_TYPE = Column("type", "TYPE", 10)
_DESTINATION = Column("destination", "DESTINATION", 16, 4)
_CLIENT = Column("client_id", "CLIENT ID", 16, 4)
_USER = Column("user", "USER", 9, 1)
_ADDRESS = Column("address", "ADDRESS", 21, 1)
_ROLE = Column("role", "ROLE", 8)
_DETAIL = Column("detail", "DETAIL", 10, 3)
_USES = (_number("consumers", "CONS"), _number("producers", "PROD"))
_HELD = (*_USES, _number("temporaries", "TEMP"))


class Page(NamedTuple):
    """A kind of table. `rows` is given the subject that was opened, if any."""

    columns: tuple[Column, ...]
    rows: Callable[[Picture, Any], list[Row]]
    opens: Callable[[Row], "View | None"]
    sort: str
    ties: Callable[[Row], Any] = itemgetter(0)


class View(NamedTuple):
    """A page, and how it is looked at. `sort` is a column's field; numbers fall, and text rises."""

    page: Page
    title: str
    subject: Hashable = None
    sort: str | None = None
    reverse: bool = False
    filter: str = ""

    @property
    def sort_index(self) -> int:
        return [column.field for column in self.page.columns].index(self.sort or self.page.sort)

    @property
    def descending(self) -> bool:
        return self.page.columns[self.sort_index].is_number != self.reverse

    def rows(self, picture: Picture) -> list[Row]:
        columns, index = self.page.columns, self.sort_index
        rows = self.page.rows(picture, self.subject)
        texts = itemgetter(*(at for at, column in enumerate(columns) if not column.is_number))
        for word in self.filter.casefold().split():
            rows = [row for row in rows if word in _searchable(texts(row))]
        rows.sort(key=self.page.ties)  # ties keep their places from one picture to the next
        unknown = [row for row in rows if row[index] is None]
        known = [row for row in rows if row[index] is not None]
        known.sort(key=itemgetter(index), reverse=self.descending)
        return known + unknown


def _searchable(texts: str | tuple[str, ...]) -> str:
    return (texts if isinstance(texts, str) else " ".join(texts)).casefold()


def _destinations(picture: Picture, subject: None) -> list[Row]:
    queues, rates = picture.counts[:2] if picture.counts else ({}, {})
    troubles: Counter[Place] = Counter()
    for (_, place), trouble in picture.troubles.items():
        troubles[place] += trouble.times
    rows = []
    for place, use in _census.by_destination(picture.snapshot).items():
        scheme, name = place
        flow: Row = (None, None, None)
        if scheme == "queue" and (
            queue := queues.get(name.rpartition("::")[2]) or queues.get(name)
        ):
            flow = (queue.depth, *rates.get(queue.name, (None, None)))
        rows.append((name, scheme, *use, *flow, troubles.get(place, 0), place))
    return rows


def _who(event: advisory.Event) -> tuple[str, str, str]:
    return event.client_id or "", event.user or "", address_of(event)


def _clients(picture: Picture, subject: tuple[int, str] | None) -> list[Row]:
    """`subject` keeps one user (0) or one host (1)."""
    holdings = _census.by_owner(
        picture.snapshot, lambda event: (_who(event), event.connection_id, host_of(event))
    )
    return [
        (*who, *held[1:], connection_id)
        for (who, connection_id, host), held in holdings.items()
        if subject is None or (who[1], host)[subject[0]] == subject[1]
    ]


def _grouped(key: Callable[[advisory.Event], str]) -> Callable[[Picture, None], list[Row]]:
    def rows(picture: Picture, subject: None) -> list[Row]:
        holdings = _census.by_owner(picture.snapshot, key)
        return [(name, *held, name) for name, held in holdings.items()]

    return rows


def _parts(
    snapshot: advisory.Snapshot, keep: Callable[[advisory.Event], bool]
) -> Iterator[tuple[advisory.Event, str, str, Hashable]]:
    """Consumers, producers and temporary destinations, each with its role, details and key."""
    for consumer in filter(keep, snapshot.consumers):
        detail = (
            consumer.durable and f"durable {consumer.durable}",
            "on another broker" if consumer.network else None,
            consumer.selector,
        )
        role = "browser" if consumer.browser else "consumer"
        yield consumer, role, "; ".join(filter(None, detail)), (role, consumer.consumer_id)
    for producer in filter(keep, snapshot.producers):
        yield producer, "producer", "", (str(producer.destination), producer.producer_id)
    for temporary in filter(keep, _census.temporaries(snapshot)):
        made = f"made at {temporary.time.astimezone():%H:%M:%S}"
        yield temporary, "owner", "" if temporary.replayed else made, place_of(temporary)


def _users_of(picture: Picture, subject: Place) -> list[Row]:
    target = amqfast.as_destination("://".join(subject))

    def uses_it(event: advisory.Event) -> bool:
        where = event.destination
        if where is None or not (target.name == where.name or names_many(where)):
            return False
        return where.covers(target)

    rows = []
    for event, role, detail, key in _parts(picture.snapshot, uses_it):
        if event.destination is not None and event.destination != target:
            detail = f"as {event.destination.name} {detail}"
        rows.append((*_who(event), role, detail, (key, event.connection_id)))
    return rows


def _held_by(picture: Picture, subject: str | None) -> list[Row]:
    parts = _parts(picture.snapshot, lambda event: event.connection_id == subject)
    return [
        (*(place_of(event)[::-1] if event.destination else ("", "")), role, detail, key)
        for event, role, detail, key in parts
    ]


def _open_destination(row: Row) -> View | None:
    name, scheme = row[:2]
    return View(_DESTINATION_PAGE, f"{scheme}://{name}", (scheme, name)) if name else None


def _open_client(row: Row, connection_id: str | None) -> View:
    return View(_CLIENT_PAGE, row[0] or row[2] or "(unknown client)", connection_id)


_DESTINATION_PAGE = Page(
    (_CLIENT, _USER, _ADDRESS, _ROLE, _DETAIL),
    _users_of,
    lambda row: _open_client(row, row[-1][1]),
    "role",
)
_CLIENT_PAGE = Page((_DESTINATION, _TYPE, _ROLE, _DETAIL), _held_by, _open_destination, "role")
_CLIENTS = Page(
    (_CLIENT, _USER, _ADDRESS, *_HELD),
    _clients,
    lambda row: _open_client(row, row[-1]),
    "temporaries",
)
_DESTINATIONS = Page(
    (
        _DESTINATION,
        _TYPE,
        *_USES,
        _number("depth", "DEPTH", 7),
        _number("in_rate", "IN/s"),
        _number("out_rate", "OUT/s"),
        _number("trouble", "TROUBLE", 8),
    ),
    _destinations,
    _open_destination,
    "depth",
    lambda row: ("1" if row[1].startswith("temp-") else "0") + row[0],
)


def _groups(field: str, position: int, key: Callable[[advisory.Event], str]) -> Page:
    return Page(
        (Column(field, field.upper(), 16, 1), _number("connections", "CONNS"), *_HELD),
        _grouped(key),
        lambda row: View(_CLIENTS, row[0] or f"(no {field})", (position, row[0])),
        "temporaries",
    )


TABS = {
    "destination": View(_DESTINATIONS, "Destinations"),
    "client": View(_CLIENTS, "Clients"),
    "user": View(_groups("user", 0, lambda event: event.user or ""), "Users"),
    "host": View(_groups("host", 1, host_of), "Hosts"),
}
