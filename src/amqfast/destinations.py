"""Queues and topics, as plain values."""

from typing import ClassVar, Self


class Destination:
    """A queue or a topic. Immutable and hashable; wildcards and composites are names."""

    __slots__ = ("name",)
    __match_args__ = ("name",)

    name: str
    scheme: ClassVar[str]
    is_topic: ClassVar[bool] = False
    is_temporary: ClassVar[bool] = False

    def __init__(self, name: str) -> None:
        if type(self) is Destination:
            raise TypeError("a destination is a Queue or a Topic: make one of those")
        if not isinstance(name, str):
            raise TypeError(f"a destination's name is a str, not {type(name).__name__}")
        if not name.strip():
            raise ValueError("a destination's name can't be empty")
        object.__setattr__(self, "name", name.strip())

    def __setattr__(self, attribute: str, value: object) -> None:
        raise AttributeError("destinations are immutable")

    def __delattr__(self, attribute: str) -> None:
        raise AttributeError("destinations are immutable")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.name,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.name}"

    @property
    def members(self) -> "tuple[Destination, ...]":
        """The parts of a composite such as `a,topic://b`; otherwise this destination alone."""
        if "," not in self.name:
            return (self,)
        return tuple(self._member(part.strip()) for part in self.name.split(",") if part.strip())

    def _member(self, text: str) -> "Destination":
        scheme, _, name = text.partition("://")
        return _KINDS[scheme](name) if name and scheme in _KINDS else type(self)(text)

    def covers(self, other: "Destination") -> bool:
        """Whether a consumer of this name, wildcard or composite gets what is sent to `other`."""
        return any(
            type(member) is type(target) and _matches(member.name, target.name)
            for member in self.members
            for target in other.members
        )


class Queue(Destination):
    """Each message goes to one consumer."""

    __slots__ = ()
    scheme = "queue"


class Topic(Destination):
    """Each message goes to every subscriber."""

    __slots__ = ()
    scheme = "topic"
    is_topic = True


class TemporaryQueue(Destination):
    """A queue that lives as long as the connection that made it."""

    __slots__ = ()
    scheme = "temp-queue"
    is_temporary = True


class TemporaryTopic(Destination):
    """A topic that lives as long as the connection that made it."""

    __slots__ = ()
    scheme = "temp-topic"
    is_topic = True
    is_temporary = True


_KINDS = {kind.scheme: kind for kind in (Queue, Topic, TemporaryQueue, TemporaryTopic)}
_MANY = "*>,"


def as_destination(value: Destination | str) -> Destination:
    """Read `queue://a`, `topic://a`, `/queue/a` or `/topic/a`. A bare name is a queue."""
    if isinstance(value, Destination):
        return value
    if not isinstance(value, str):
        raise TypeError(f"expected a Queue, a Topic or a str, not {type(value).__name__}")
    if "," not in value:
        return _parse(value, Queue)
    names, mark, options = value.partition("?")  # a selector among the options may hold commas
    first, *others = names.split(",")
    destination = _parse(first, Queue)
    # Inside a composite, the broker understands only prefixes such as `topic://`.
    kind = type(destination)
    members = [_parse(part, kind) for part in others if part.strip()]
    rest = [each.name if type(each) is kind else str(each) for each in members]
    return kind(",".join([destination.name, *rest]) + mark + options)


def names_many(destination: Destination) -> bool:
    """Whether the name is a wildcard or a composite."""
    return any(mark in destination.name for mark in _MANY)


def special_mark(name: str, also: str = "") -> str | None:
    """A character that keeps `name` from meaning exactly one destination, or one of `also`.

    Classic reads what follows a question mark as options, and so would take another destination.
    """
    return next((mark for mark in f"{_MANY}?{also}" if mark in name), None)


def overlap(one: Destination, other: Destination) -> bool:
    """Whether some destination falls under both, each being a name, a wildcard or a composite."""
    return any(
        _names_overlap(left_name.split("."), right_name.split("."))
        for left in one.members
        for right in other.members
        if type(left) is type(right)
        for left_name in left.name.split("::")  # Artemis's address::queue goes by either
        for right_name in right.name.split("::")
    )


def _parse(text: str, default: type[Destination]) -> Destination:
    text = text.strip()
    for scheme, kind in _KINDS.items():
        for prefix in (f"{scheme}://", f"/{scheme}/"):
            if text[: len(prefix)].lower() == prefix:
                return kind(text[len(prefix) :])
    scheme, separator, _ = text.partition("://")
    if separator and scheme.isalpha():
        raise ValueError(f"{text!r} is not a destination: write queue://NAME or topic://NAME")
    return default(text)


def _matches(pattern: str, name: str) -> bool:
    wanted, actual = pattern.split("."), name.split(".")
    for index, segment in enumerate(wanted):
        if segment == ">":
            return True
        if index >= len(actual) or segment not in ("*", actual[index]):
            return False
    return len(wanted) == len(actual)


def _names_overlap(left: list[str], right: list[str]) -> bool:
    for pair in zip(left, right, strict=False):
        if ">" in pair:
            return True
        if pair[0] != pair[1] and "*" not in pair:
            return False
    rest = left[len(right) :] or right[len(left) :]
    return not rest or rest[0] == ">"
