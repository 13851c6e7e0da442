"""What the configurations of both kinds of broker have in common."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from amqfast.destinations import Destination, as_destination
from amqfast.testing._errors import BrokerUnavailable
from amqfast.testing._settings import HOST, JDBC, StrPath, Value

SIMPLE_LOGGER = "org.slf4j:slf4j-simple:2.0.17"

Attributes = Mapping[str, Value | None]


@dataclass(frozen=True)
class Site:
    """Where one broker lives."""

    directory: Path
    data: Path
    ports: Mapping[str, int]
    database: JDBC | None


def release(version: str) -> tuple[int, ...]:
    """`6.3.3` as `(6, 3)`."""
    return tuple(map(int, version.split(".")[:2]))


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


def write_properties(properties: Mapping[str, Value], path: Path) -> None:
    """Write a Java properties file."""

    def escape(value: Value) -> str:
        def code_units(match: re.Match[str]) -> str:
            return "\\u" + match[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")

        return re.sub(r"[^-.,\w]", code_units, text(value), flags=re.ASCII)

    path.write_text("".join(f"{escape(key)}={escape(properties[key])}\n" for key in properties))


def split_pattern(pattern: str | Destination) -> tuple[str, str]:
    """`topic://a.>` as `("topic", "a.>")`."""
    kind, _, name = str(as_destination(pattern)).partition("://")
    return kind, name


def connector_url(scheme: str, port: int, options: Mapping[str, Value], separator: str) -> str:
    query = separator.join(f"{name}={text(value)}" for name, value in options.items())
    return f"{scheme}://{HOST}:{port}?{query}"


def console_logging(directory: Path) -> list[str]:
    """JVM options that send the log to the console, whichever logger the broker's jars bring."""
    pattern = "%d{HH:mm:ss.SSS} %p %c{1} - %m%n"
    log4j1 = {
        "log4j.rootLogger": "INFO,out",
        "log4j.appender.out": "org.apache.log4j.ConsoleAppender",
        "log4j.appender.out.layout": "org.apache.log4j.PatternLayout",
        "log4j.appender.out.layout.ConversionPattern": pattern,
    }
    log4j2 = {
        "rootLogger.level": "INFO",
        "rootLogger.appenderRef.out.ref": "out",
        "logger.audit.name": "org.apache.activemq.audit",
        "logger.audit.level": "OFF",
        "appender.out.type": "Console",
        "appender.out.name": "out",
        "appender.out.layout.type": "PatternLayout",
        "appender.out.layout.pattern": pattern,
    }
    write_properties(log4j1, directory / "log4j1.properties")
    write_properties(log4j2, directory / "log4j2.properties")
    simple = (
        "showDateTime=true",
        "dateTimeFormat=HH:mm:ss.SSS",
        "showShortLogName=true",
        "showThreadName=false",
        "log.org.apache.activemq.audit=off",
    )
    return [
        f"-Dlog4j.configuration={(directory / 'log4j1.properties').as_uri()}",
        f"-Dlog4j2.configurationFile={(directory / 'log4j2.properties').as_uri()}",
        *(f"-Dorg.slf4j.simpleLogger.{setting}" for setting in simple),
    ]


def installed_jars(home: StrPath, needed: str, *patterns: str) -> list[Path]:
    """The jars of an installed distribution, which is known by the one that is `needed`."""
    root = Path(home).expanduser().absolute()
    if not any(root.glob(needed)):
        raise BrokerUnavailable(f"{root} is not a broker's home directory: it has no {needed}")
    return [jar for pattern in patterns or [needed] for jar in sorted(root.glob(pattern))]
