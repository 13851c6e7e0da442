"""What the configurations of both kinds of broker have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from amqfast.testing._settings import JDBC, Value

Attributes = Mapping[str, Value | None]


@dataclass(frozen=True)
class Site:
    """Where one broker lives."""

    directory: Path
    data: Path
    ports: Mapping[str, int]
    database: JDBC | None


def text(value: Value) -> str:
    """A value as Java spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def add(
    parent: Element, path: str, attributes: Attributes | None = None, value: Value | None = None
) -> Element:
    """Append the nested elements `a/b/c`, and return the innermost, which gets the rest."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    for name, attribute in (attributes or {}).items():
        if attribute is not None:
            parent.set(name, text(attribute))
    if value is not None:
        parent.text = text(value)
    return parent


def write_xml(root: Element, path: Path) -> None:
    indent(root)
    ElementTree(root).write(path, encoding="utf-8")


def split_pattern(pattern: str) -> tuple[str, str]:
    """`topic://a.>` as `("topic", "a.>")`. A bare name is a queue."""
    kind, _, name = pattern.rpartition("://")
    return kind or "queue", name


def connector_url(scheme: str, address: str, options: Mapping[str, Value], separator: str) -> str:
    query = separator.join(f"{name}={text(value)}" for name, value in options.items())
    return f"{scheme}://{address}?{query}"


def console_logging() -> list[str]:
    """JVM options that stamp each line of slf4j's simple logger with the time."""
    settings = ("showDateTime=true", "dateTimeFormat=HH:mm:ss.SSS", "showShortLogName=true")
    return [f"-Dorg.slf4j.simpleLogger.{setting}" for setting in settings]
