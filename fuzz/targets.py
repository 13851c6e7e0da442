"""What is fuzzed. Each target takes arbitrary bytes, and tolerates only its one named error."""

from contextlib import suppress

from amqfast import java, url
from amqfast._wire.bodies import nests
from amqfast._wire.codec import Decoder
from amqfast._wire.message import Message
from amqfast.errors import InvalidMessage, InvalidURL, ProtocolError
from tests.wire.samples import (
    SETTINGS,
    VALUES,
    Link,
    advisories,
    configure,
    dispatch,
    every_command,
    framed,
    message,
)

SEPARATOR = b"\xfe\xed\xfa"
PARTS = [name for name in dir(Message) if not callable(getattr(Message, name)) and name[0] != "_"]
NAMES = list(SETTINGS)


def _options(selector):
    return {"version": 9 + (selector >> 2 & 3), "traces": bool(selector & 16), "cache_size": 100}


def _read_all(received):
    repr(received)
    for part in PARTS:
        with suppress(ProtocolError):
            getattr(received, part)
    if isinstance(received.data_structure, Message):
        _read_all(received.data_structure)


def frames(data):
    """A byte of wire settings, then frames. Their sizes are added here, so mutations keep them."""
    if not data:
        return
    setting, options = NAMES[data[0] & 3], _options(data[0])
    decoder = configure(Decoder(), setting, limit=1 << 20, **options)
    decoder.producer_acks = True
    stream = data[1:] if data[0] & 32 else b"".join(map(framed, data[1:].split(SEPARATOR)))

    # A null frame pushes the input to the end of the buffer, where the sanitizer sees an overrun.
    view = decoder.writable()
    padding = len(view) - len(stream)
    view[:5] = (padding - 4).to_bytes(4, "big") + b"\0"
    view[padding:] = stream
    decoder.wrote(len(view))

    received = []
    with suppress(ProtocolError):
        received.extend(iter(decoder.next_command, None))
    del decoder, view
    for command in received:
        with suppress(ProtocolError, InvalidMessage):
            if isinstance(command, Message):
                _read_all(command)
                command = command.unpack()
            repr(command)
            str(command)
            encoded = Link(setting, **options).encode(command)
            _check_round_trip(encoded, setting, options)


def _check_round_trip(encoded, setting, options):
    try:
        (again,) = Link(setting, **options).decode(encoded)
    except ProtocolError as error:
        raise AssertionError("the encoder wrote what the decoder refuses") from error
    assert Link(setting, **options).encode(again) == encoded


_link = Link()


def values(data):
    """A byte of message kind, then bytes that serve as both body and properties."""
    if not data:
        return
    kind, content = 23 + (data[0] & 7) % 7, data[1:]
    frame = message(
        kind=kind, compressed=bool(data[0] & 8), content=content, marshalled_properties=content
    )
    with suppress(ProtocolError):
        nests(frame)
    received = _link.carry(dispatch(frame))
    for key in ("a", "\0", "é", "absent", ""):
        with suppress(ProtocolError):
            received.properties.get(key)
    with suppress(ProtocolError):
        expected = _link.carry(dispatch(frame)).properties.items()
        for key, value in expected:
            assert repr(received.properties[key]) == repr(value)
    with suppress(ProtocolError, InvalidMessage):
        again = _link.deliver(received.typed_body, compress=bool(data[0] & 16))
        assert _java_form(again.typed_body) == _java_form(received.typed_body)


def _java_form(value):
    # A lone high and a lone low surrogate are one character to Java, and come back as one.
    if isinstance(value, str):
        return type(value), value.encode("utf-16", "surrogatepass")
    if isinstance(value, dict):
        return [(_java_form(key), _java_form(item)) for key, item in value.items()]
    return list(map(_java_form, value)) if isinstance(value, list) else repr(value)


def urls(data):
    with suppress(InvalidURL):
        repr(url.parse(data.decode("utf-8", "surrogateescape")))


def _frame_seeds():
    for number, setting in enumerate(NAMES):
        selector = number | 3 << 2 | 16
        groups = [[command] for command in every_command()] + [list(advisories(10))]
        groups += [[dispatch(message("text", {"a": 1}, data_structure=g[0]))] for g in groups[::3]]
        for group in groups:
            link = Link(setting, **_options(selector))
            yield bytes([selector]) + SEPARATOR.join(link.encode(item)[4:] for item in group)


def _value_seeds():
    flat, table = list(VALUES.values()), {**VALUES, "a": 1}
    for body in ("é\0😀", b"bytes", flat, table, {"é": [table], "\0": flat}, java.Serialized(b"x")):
        for compress in (False, True):
            frame = message(body, compress=compress)
            yield bytes([frame.kind - 23 | 8 * compress]) + frame.content


def _url_seeds():
    yield b"tcp://user:p%40ss@localhost:61616?wireFormat.maxInactivityDuration=0&jms.clientID=a"
    yield b"failover:(ssl://a:1?socket.verifyHostName=false,nio://[::1]:2)?randomize=false"
    yield b"failover://(tcp://a,nio+ssl://b)?nested.soTimeout=5&jms.prefetchPolicy.all=10"
    yield b" Broker.example:61616 "


TARGETS = {
    "frames": (frames, _frame_seeds),
    "values": (values, _value_seeds),
    "urls": (urls, _url_seeds),
}
