import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import amqfast
from amqfast import Queue, Topic, java
from amqfast.cli._format import from_line, to_record
from tests.support.commands import run
from tests.support.messages import left_in

# Exports outlive releases: never change this file.
FROZEN = Path(__file__).with_name("format_v1.jsonl")


def as_sent(record):
    record["properties"].pop("__AMQ_CID", None)
    return {name: value for name, value in record.items() if name not in ("id", "destination")}


@pytest.mark.parametrize(("kind", "supported"), [("classic", 8), ("artemis", 6)])
def test_version_1_comes_back_as_it_was_written(request, name, kind, supported):
    broker = request.getfixturevalue(kind)
    lines = FROZEN.read_text().splitlines()[:supported]
    run("amqfast", "send", name, "--json", url=broker, input="\n".join(lines))
    exported = run("amqfast", "browse", name, "--json", url=broker).records
    order = lambda record: json.dumps(record, sort_keys=True)  # noqa: E731
    assert sorted(map(order, map(as_sent, exported))) == sorted(
        order(as_sent(json.loads(line))) for line in lines
    )


def test_version_1_keeps_its_meaning(classic, name):
    run("amqfast", "send", name, "--json", "--file", FROZEN, "--persistent", url=classic)
    text, data, stream, serialized, plain, _, nested, blob = left_in(classic, name)
    assert text.body == "café 😀 \0 \ud800"
    assert [type(text.typed_properties[key]) for key in ("int", "long", "float", "whole")] == [
        int,
        java.Long,
        java.Float,
        float,
    ]
    assert text.properties["huge"] == 2**63 - 1
    assert text.timestamp == datetime(2026, 1, 2, 3, 4, 5, 678000, UTC)
    assert (text.reply_to, text.original_destination) == (Topic("answers"), Queue("first"))
    assert (data.body, data.timestamp) == (b"\0\xff\x80", None)
    assert repr(stream.typed_body) == r"[Char('x'), b'\x01\x02', nan, Float(-inf), -0.0, None]"
    assert serialized.body == java.Serialized(b"\xac\xed\0\5t\0\2hi")
    assert plain.kind == "plain"
    assert repr(nested.typed_body) == "{'nested': {'list': [Short(1), {'$long': 5}], 'empty': {}}}"
    assert blob.body == java.Blob("http://files.invalid/1", "image/png")


names = st.sampled_from(["a", "$long", "$map", "$other", "é"])
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats()
    | st.text()
    | st.binary()
    | st.floats(width=32).map(java.Float)
    | st.integers(-128, 127).flatmap(
        lambda number: st.sampled_from([java.Byte(number), java.Short(number), java.Long(number)])
    )
    | st.integers(0, 0xFFFF).map(chr).map(java.Char),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=2),
    max_leaves=6,
)


def test_any_value_survives_a_tool_that_has_only_doubles(classic):
    def like_jq(text):
        number = float(text)
        return int(number) if number.is_integer() else number

    with amqfast.connect(classic.url) as conn:
        session = conn.session()
        queue = session.temporary_queue()
        producer, consumer = session.producer(queue), session.consumer(queue)

        @settings(derandomize=True, database=None, deadline=None, max_examples=150)
        @given(st.dictionaries(names, values, max_size=3))
        def check(entries):
            producer.send(entries, properties=entries, persistent=False)
            line = json.dumps(to_record(consumer.receive(timeout=30), None), allow_nan=False)
            line = json.dumps(json.loads(line, parse_int=like_jq, parse_float=like_jq))
            body, options = from_line(line)
            producer.send(body, **options)
            again = consumer.receive(timeout=30)
            assert repr(again.typed_body) == repr(again.typed_properties) == repr(entries)

        check()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{", "not JSON"),
        ('"hi"', "expected an object such as"),
        ('{"order": 1}', "expected an object such as"),
        ('{"body": 1}', "put it in quotes"),
        ('{"body": "", "version": 2}', "version is 2"),
        ('{"body": "", "propertys": {}}', "'propertys': no such field"),
        ('{"body": "", "persistent": "false"}', "'persistent': expected true or false"),
        ('{"body": "", "timestamp": "2026-01-01T00:00"}', "needs a time zone"),
        ('{"body": "hi!", "kind": "bytes"}', "expected base64"),
        ('{"body": "", "kind": "map"}', "not a body of the kind 'map'"),
        ('{"body": [{"$byte": 200}]}', "from -128 to 127"),
        ('{"body": [{"$long": 1.5}]}', "expected a whole number"),
        pytest.param('{"body": ' + "[" * 100_000, "nested deeper", id="deep"),
    ],
)
def test_a_bad_line_is_explained(line, complaint):
    with pytest.raises(ValueError, match=complaint):
        from_line(line)


def test_a_null_text_stays_a_null_text(broker, name):
    run("amqfast", "send", name, "--json", url=broker, input='{"kind": "text", "body": null}')
    [message] = left_in(broker, name)
    assert (message.kind, message.body) == ("text", None)
