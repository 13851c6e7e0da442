import array
import enum
import zlib
from decimal import Decimal
from types import MappingProxyType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amqfast import java
from amqfast._wire.bodies import encode_properties, nests, set_body
from amqfast.errors import InvalidMessage, ProtocolError
from tests.wire.samples import Link, message

texts = st.text() | st.text("\0aé€\ud7ff\ue000😀\U0010ffff") | st.text("a\udc80")
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(),
    texts,
    st.binary(),
    st.integers(-128, 127).map(java.Byte),
    st.integers(-(2**15), 2**15 - 1).map(java.Short),
    st.integers(-(2**31), 2**31 - 1).map(java.Long),
    st.floats(width=32).map(java.Float),
    st.characters(max_codepoint=0xFFFF).map(java.Char),
)
values = st.recursive(scalars, lambda v: st.lists(v) | st.dictionaries(texts, v), max_leaves=8)
maps = st.dictionaries(texts.filter(bool), values, max_size=5)
bodies = st.one_of(st.none(), texts, st.binary(), st.lists(scalars), maps)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(bodies, maps, st.booleans())
def test_what_is_sent_comes_back(body, properties, compress):
    received = Link().deliver(body, properties, compress=compress)
    assert repr(received.typed_body) == repr(body)
    assert repr(received.typed_properties) == repr(properties)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize(
    ("body", "kind", "back"),
    [
        (bytearray(b"ab"), "bytes", b"ab"),
        (memoryview(b"abcd")[::2], "bytes", b"ac"),
        (array.array("H", [0x0101]), "bytes", b"\1\1"),
        ((1, 2), "stream", [1, 2]),
        (MappingProxyType({"a": (1,)}), "map", {"a": [1]}),
        (enum.StrEnum("Colour", "red").red, "text", "red"),
        ([enum.IntEnum("Level", "low").low], "stream", [1]),
        (java.Serialized(b"\xac\xed"), "object", java.Serialized(b"\xac\xed")),
        (java.Blob("file:///a", "text/csv"), "blob", java.Blob("file:///a", "text/csv")),
    ],
)
def test_other_python_types(body, kind, back, compress):
    received = Link().deliver(body, compress=compress)
    assert (received.kind, received.body) == (kind, back)


def test_a_mutable_buffer_is_copied_at_once():
    data = bytearray(b"abc")
    frame = message(data)
    data[0] = 0
    assert frame.content == b"abc"


@pytest.mark.parametrize(("kind", "body"), [(24, b""), (25, {}), (27, []), (28, None)])
def test_absent_content(kind, body):
    assert Link().deliver(kind=kind, compressed=True).body == body


def test_no_properties_are_none():
    empty = Link().deliver().properties
    assert [encode_properties(mapping) for mapping in (None, {}, empty)] == [None] * 3


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"price": Decimal(1)}, "the property 'price' holds a value of type Decimal"),
        ({"tags": [{"a": {1}}]}, "the property 'tags' holds a value of type set"),
        ({"big": 2**63}, "the property 'big' is an int that doesn't fit"),
        ({7: 1}, "the property 7 has a name of type int"),
        ({"": 1}, "the property '' has an empty name"),
        ({"é" * 32_768: 1}, "over the limit of 65535 bytes"),
        ([("a", 1)], "properties are a mapping, not a list"),
    ],
)
def test_a_bad_property_is_named(properties, words):
    with pytest.raises(InvalidMessage, match=words):
        encode_properties(properties)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (5, "can't be of type int"),
        ({"a": object()}, "the body's entry 'a' holds a value of type object"),
        ([1, [2]], "item 1 of the body is a list"),
        (java.Blob(None), "URL"),
    ],
)
def test_a_bad_body_changes_nothing(body, words):
    frame = message("before")
    with pytest.raises(InvalidMessage, match=words):
        set_body(frame, body, True)
    assert frame == message("before")


def test_values_nest_up_to_the_limit():
    value = 1
    for _ in range(128):
        value = [value]
    assert Link().deliver({"a": value}).body == {"a": value}
    with pytest.raises(InvalidMessage, match="'a' is nested deeper than the limit of 128"):
        message({"a": [value]})


@pytest.mark.parametrize("compress", [False, True])
def test_nests(compress):
    bodies = [{"a": "x", "b": []}, {"a": {}}, {"a": b"\x0b", "b": 12}, [1], "text"]
    found = [nests(message(body, compress=compress)) for body in bodies]
    assert found == [True, True, False, False, False]


@pytest.mark.parametrize("text", ["short", "long" * 200_000], ids=len)
def test_compressed_text_needs_no_trailer(text):
    packer = zlib.compressobj()
    content = packer.compress(message(text).content) + packer.flush(zlib.Z_SYNC_FLUSH)
    assert Link().deliver("", content=content, compressed=True).body == text


@pytest.mark.parametrize(
    "body", ["some text", b"some bytes", [1, 2], {"a": 1}, java.Serialized(b"an object")]
)
def test_a_cut_compressed_body_is_never_given_in_part(body):
    content = message(body, compress=True).content
    for size in range(1, len(content)):
        try:
            found = Link().deliver(body, content=content[:size], compressed=True).body
        except ProtocolError:
            continue
        assert found == body


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"kind": 28, "content": b"\0\0\0\1\xff"}, "not UTF-8"),
        ({"kind": 28, "content": b"nonsense", "compressed": True}, "corrupt"),
        ({"kind": 27, "content": b"\x63"}, "unknown type 99"),
        ({"kind": 27, "content": b"\x0c\0\0"}, "in the middle"),
    ],
)
def test_a_corrupt_body_says_why(fields, words):
    with pytest.raises(ProtocolError, match=words):
        _ = Link().deliver(**fields).body
