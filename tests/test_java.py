import json
import math
import pickle

import pytest

from amqfast.java import Blob, Byte, Char, Float, Int, Long, Serialized, Short


@pytest.mark.parametrize(("kind", "bits"), [(Byte, 8), (Short, 16), (Int, 32), (Long, 64)])
def test_integers_keep_to_javas_range(kind, bits):
    limit = 2 ** (bits - 1)
    assert (kind(-limit), kind(limit - 1)) == (-limit, limit - 1)
    for outside in (limit, -limit - 1):
        with pytest.raises(ValueError, match=f"from {-limit} to {limit - 1}"):
            kind(outside)
    with pytest.raises(TypeError):
        kind(1.5)


def test_a_float_is_rounded_to_32_bits():
    assert Float(0.1) == 0.10000000149011612
    assert Float(math.inf) == math.inf
    with pytest.raises(ValueError, match="too large"):
        Float(1e39)


@pytest.mark.parametrize("text", ["", "ab", "😀"])
def test_a_char_is_one_utf16_unit(text):
    with pytest.raises(ValueError, match="one character"):
        Char(text)


def test_wrappers_print_as_plain_values_and_show_their_type_in_a_repr():
    values = [Short(1), Float(0.5), Char("c")]
    assert repr(values) == "[Short(1), Float(0.5), Char('c')]"
    assert [f"{value}" for value in values] == ["1", "0.5", "c"]
    assert json.dumps(values) == '[1, 0.5, "c"]'


@pytest.mark.parametrize("value", [Byte(1), Float(2), Char("c"), Serialized(b"x"), Blob("u", "m")])
def test_values_survive_pickling(value):
    again = pickle.loads(pickle.dumps(value))
    assert (type(again), again, hash(again)) == (type(value), value, hash(value))


def test_serialized_data_is_a_snapshot():
    data = bytearray(b"abc")
    body = Serialized(data)
    data[0] = 0
    assert body.data == b"abc"


def test_a_blobs_repr_hides_its_login():
    assert repr(Blob("ftp://me:secret@host/file")) == "Blob('ftp://***@host/file', None)"
