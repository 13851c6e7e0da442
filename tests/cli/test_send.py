import io
import subprocess

import pytest

import amqfast
from amqfast.cli import _lines
from tests.support.commands import run, start
from tests.support.messages import bodies_in, left_in, numbers


def test_arguments_with_headers(broker, name):
    headers = ["-p", "region=1", "-p", "attempt:=2", "--priority", 7, "--reply-to", "topic://r"]
    result = run("amqfast", "send", name, "one", "", *headers, url=broker)
    assert result.stdout == result.stderr == ""
    first, second = left_in(broker, name)
    assert (first.body, second.body) == ("one", "")
    assert (first.properties["region"], first.properties["attempt"]) == ("1", 2)
    assert (first.priority, first.reply_to, first.persistent) == (7, amqfast.Topic("r"), True)


def test_files_are_whole_messages(classic, name, tmp_path):
    (tmp_path / "a").write_bytes(b"one\r\n\ntwo")
    (tmp_path / "b").write_bytes(bytes(range(256)))
    files = ["-f", tmp_path / "a", "-f", tmp_path / "b"]
    assert (
        "file 2: it is not UTF-8"
        in run("amqfast", "send", name, *files, url=classic, code=1).stderr
    )
    run("amqfast", "send", name, "--bytes", *files, url=classic)
    assert bodies_in(classic, name) == ["one\r\n\ntwo", b"one\r\n\ntwo", bytes(range(256))]


def test_many_lines_arrive_in_order(broker, name):
    run("amqfast", "send", name, url=broker, input="\n".join(numbers(2500)))
    assert bodies_in(broker, name) == numbers(2500)


def test_a_line_goes_out_while_the_pipe_is_still_open(classic, name):
    with (
        start("amqfast", "send", name, url=classic, stdin=subprocess.PIPE) as sender,
        amqfast.connect(classic.url) as conn,
    ):
        with sender.process.stdin as pipe:
            pipe.write(b"early\nla")
            pipe.flush()
            consumer = conn.session().consumer(name)
            assert consumer.receive(timeout=30).body == "early"
            pipe.write(b"te")
        assert consumer.receive(timeout=30).body == "late"
        assert sender.wait() == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows(classic, name, encoding):
    data = '{"body": "é"}\r\n\r\n  \r\n{"body": {"a": 1}}\r\n\r\n'.encode(encoding)
    named = []
    if encoding != "utf-8-sig":
        refused = run("amqfast", "send", f"{name}.no", "--json", url=classic, input=data, code=1)
        assert "line 1: it is not UTF-8 text: name its --encoding" in refused.stderr
        named = ["--encoding", encoding]
    run("amqfast", "send", name, "--json", *named, url=classic, input=data)
    assert bodies_in(classic, name) == ["é", {"a": 1}]


def test_bad_lines_are_named_and_the_others_sent(broker, name):
    lines = [
        '{"body": "a"}',
        "",
        "{oops",
        '{"body": "b", "priority": 10}',
        '{"body": "old", "expiration": "2001-01-01T00:00Z"}',
        '{"body": {"a": ' + "[" * 200 + "]" * 200 + "}}",
        '{"body": "c"}',
    ]
    result = run("amqfast", "send", name, "--json", url=broker, input="\n".join(lines), code=1)
    *named, account = result.stderr.splitlines()
    assert [line.split(":")[1] for line in named] == [" line 3", " line 4", " line 5", " line 6"]
    assert account.endswith("sent 2 messages; not sent: line 3, line 4, line 5, line 6")
    assert bodies_in(broker, name) == ["a", "c"]


def test_the_wrong_file_is_given_up_on(classic, name):
    lines = '{"body": "a"}\n' + "a,b\n" * 500
    result = run("amqfast", "send", name, "--json", url=classic, input=lines, code=1)
    assert result.stderr.endswith("line 101, everything from line 102 on\n")
    assert bodies_in(classic, name) == ["a"]


def test_options_override_a_line(classic, name):
    line = '{"body": "a", "properties": {"x": 1, "y": 1}, "expiration": "2001-01-01T00:00Z"}'
    run("amqfast", "send", name, "--json", line, "-p", "y:=2", "--ttl", 0, url=classic)
    [message] = left_in(classic, name)
    assert (dict(message.properties), message.expiration) == ({"x": 1, "y": 2}, None)


def test_a_line_has_a_limit(monkeypatch):
    monkeypatch.setattr(_lines, "LONGEST_LINE", 3 << 20)
    batches = _lines.line_batches(
        io.BytesIO(b"a\n" + b"b" * (3 << 20) + b"\nc" + b"c" * (3 << 20)), "utf-8"
    )
    assert [next(batches), next(batches)] == [["a"], ["b" * (3 << 20)]]
    with pytest.raises(ValueError, match="longer than the limit"):
        next(batches)
