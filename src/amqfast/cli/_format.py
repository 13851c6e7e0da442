"""The message format of `--json`, as docs/message-format.md promises it."""

import json
import math
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from amqfast import Destination, Message, as_destination, java

VERSION = 1

# jq and JavaScript round whole numbers from here on.
_EXACT = 2**53
_PLAIN_TYPES = frozenset({str, bool, type(None)})
_WRAPPERS: dict[type, str] = {
    java.Byte: "$byte",
    java.Short: "$short",
    java.Long: "$long",
    java.Char: "$char",
}
_OPTIONAL_TEXTS = ("correlation_id", "reply_to", "type", "group", "user_id")
# The broker sets these anew, so they are written and not read.
_REPORTED = frozenset({"id", "destination", "user_id", "delivery_count"})
_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)


def to_record(message: Message, origin: Destination | None) -> dict[str, Any]:
    """Raises `ProtocolError` if the body or the properties are corrupt."""
    timestamp, expiration = message.timestamp, message.expiration
    record = {
        "version": VERSION,
        "id": message.id,
        "destination": str(message.destination),
        "kind": message.kind,
        "body": write_body(message),
        "properties": _write_entries(message.typed_properties),
        "persistent": message.persistent,
        "priority": message.priority,
        "timestamp": timestamp and write_time(timestamp),
        "delivery_count": message.delivery_count,
    }
    for name in _OPTIONAL_TEXTS:
        if (value := getattr(message, name)) is not None:
            record[name] = str(value)
    if message.group_sequence:
        record["group_sequence"] = message.group_sequence
    if expiration:
        record["expiration"] = write_time(expiration)
    if origin:
        record["original_destination"] = str(origin)
    if message.compressed:
        record["compress"] = True
    return record


def write_time(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def write_body(message: Message) -> Any:
    match body := message.typed_body:
        case str() | None:
            return body
        case bytes(data) | java.Serialized(data):
            return b64encode(data).decode()
        case dict():
            return _write_entries(body)
        case java.Blob(url, mime_type):
            return {"url": url, "mime_type": mime_type}
    return _write_value(body)


def _write_entries(entries: dict[str, Any]) -> dict[str, Any]:
    return {name: _write_value(value) for name, value in entries.items()}


def _write_value(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN_TYPES:
        return value
    if kind is int:
        return value if abs(value) < _EXACT else {"$long": str(value)}
    if isinstance(value, float):
        return _write_real(value)
    if kind is bytes:
        return {"$bytes": b64encode(value).decode()}
    if kind is list:
        return [_write_value(each) for each in value]
    if kind is dict:
        entries = _write_entries(value)
        return {"$map": entries} if len(value) == 1 and next(iter(value))[:1] == "$" else entries
    return {_WRAPPERS[kind]: value}


def _write_real(value: float) -> Any:
    tag = "$double" if type(value) is float else "$float"
    if not math.isfinite(value) or str(value) == "-0.0":
        return {tag: json.dumps(value)}
    # jq would write a bare 1.0 as 1, which is an int.
    return value if tag == "$double" and not value.is_integer() else {tag: value}


def from_line(line: str) -> tuple[object, dict[str, Any]]:
    """A body, and the options of `send`. A `ValueError` says what is wrong with the line."""
    try:
        return _from_record(json.loads(line))
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON ({error.msg}: column {error.colno}); each line must be a whole object,"
            " as from jq -c"
        ) from None
    except RecursionError:
        raise ValueError("nested deeper than the limit of 128") from None


def _from_record(record: Any) -> tuple[object, dict[str, Any]]:
    if type(record) is not dict or "body" not in record:
        raise ValueError('not a message: expected an object such as {"body": "hi"}')
    if (version := record.pop("version", VERSION)) != VERSION:
        raise ValueError(f"the format's version is {version!r:.20}, and this reads {VERSION}")
    name = "body"
    try:
        body = _read_body(record.pop("kind", None), record.pop("body"))
        options: dict[str, Any] = {}
        for name, value in record.items():
            if name in _OPTIONS:
                if value is not None:
                    options[name] = _OPTIONS[name](value)
                elif name == "timestamp":
                    options[name] = _NO_TIME
            elif name not in _REPORTED:
                raise ValueError(f"no such field; there are body, kind, {', '.join(_OPTIONS)}")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name!r:.60}: {error}") from None
    return body, options


def _read_body(kind: object, body: Any) -> object:
    match kind, body:
        case (None | "text", str()) | (None | "plain", None):
            return body
        case "text", None:
            return java.NullText()
        case (None, dict() | list()) | ("stream", list()):
            return read_value(body)
        case "map", dict():
            return _read_entries(body)
        case "bytes", str():
            return _read_bytes(body)
        case "object", str():
            return java.Serialized(_read_bytes(body))
        case "blob", {"url": str(url)}:
            return java.Blob(url, body.get("mime_type"))
        case None, _:
            raise ValueError("a number or a boolean can't be a body: put it in quotes")
    raise ValueError(f"{json.dumps(body):.60} is not a body of the kind {kind!r:.20}")


def read_value(value: Any) -> Any:
    """A property, or a part of a body, from its JSON form."""
    if type(value) is list:
        return [read_value(each) for each in value]
    if type(value) is not dict:
        return value
    if len(value) == 1:
        [(tag, inner)] = value.items()
        if tag in _TAGS:
            return _TAGS[tag](inner)
    return _read_entries(value)


def _expecting(described: str, *types: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if type(value) not in types:
            raise ValueError(f"expected {described}, not {json.dumps(value):.60}")
        return value

    return check


_text = _expecting("a string", str)
_flag = _expecting("true or false", bool)
_object = _expecting("an object", dict)
_whole = _expecting("a whole number", int)
_seconds = _expecting("a number of seconds", int, float)
_digits = _expecting("a whole number", int, str)
_real = _expecting("a number", int, float, str)


def _read_entries(entries: Any) -> dict[str, Any]:
    return {name: read_value(value) for name, value in _object(entries).items()}


def _read_bytes(text: Any) -> bytes:
    _text(text)
    try:
        return b64decode(text, validate=True)
    except ValueError:
        raise ValueError(f"expected base64, not {json.dumps(text[:40])}") from None


def _read_time(text: Any) -> datetime:
    moment = datetime.fromisoformat(_text(text))
    if moment.tzinfo is None:
        raise ValueError(f"{text} needs a time zone, such as Z")
    return moment


def _read_destination(text: Any) -> Destination:
    return as_destination(_text(text))


_TAGS: dict[str, Callable[[Any], Any]] = {
    "$byte": lambda value: java.Byte(int(_digits(value))),
    "$short": lambda value: java.Short(int(_digits(value))),
    "$int": lambda value: java.Int(int(_digits(value))),
    "$long": lambda value: java.Long(int(_digits(value))),
    "$float": lambda value: java.Float(float(_real(value))),
    "$double": lambda value: float(_real(value)),
    "$char": lambda value: java.Char(_text(value)),
    "$bytes": _read_bytes,
    "$map": _read_entries,
}
_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "properties": _read_entries,
    "persistent": _flag,
    "priority": _whole,
    "correlation_id": _text,
    "reply_to": _read_destination,
    "type": _text,
    "group": _text,
    "group_sequence": _whole,
    "timestamp": _read_time,
    "expiration": _read_time,
    "original_destination": _read_destination,
    "compress": _flag,
    "ttl": _seconds,
    "delay": _seconds,
}
