"""Reading a stream up to the event that a test waits for."""

from amqfast import advisory


def until(events, kind, **fields):
    """Every event up to the first of this kind that has these field values."""
    __tracebackhide__ = True
    seen = []
    while (event := events.receive(20)) is not None:
        seen.append(event)
        if isinstance(event, kind) and all(getattr(event, k) == v for k, v in fields.items()):
            return seen
    raise AssertionError(f"no {kind.__name__} with {fields} in {seen[-20:]}")


def expect(events, kind, **fields):
    __tracebackhide__ = True
    return until(events, kind, **fields)[-1]


def synced(conn, *kinds, **options):
    """A stream, past its replay."""
    events = conn.advisories(*kinds, **options)
    expect(events, advisory.Synced)
    return events


def names(events):
    return [type(event).__name__ for event in events]
