import os

import pytest

import amqfast
from tests.support.commands import run, start
from tests.support.messages import fill, numbers


@pytest.fixture(params=["classic", "artemis"])
def broker(request):
    return request.getfixturevalue(request.param)


def manage(*arguments, **options):
    return run("amqfast", "manage", *arguments, **options)


def test_count_remove_and_purge(broker, name):
    with amqfast.connect(broker.url) as conn:
        ids = fill(conn, name, numbers(3))
    assert manage("--url", broker.url, "count", name).lines == ["3"]
    assert "Removed" in manage("remove", name, ids[0], url=broker).stdout
    assert "is not in" in manage("remove", name, ids[0], url=broker, code=1).stderr
    assert manage("purge", name, "--json", url=broker).records == [{"queue": name, "removed": 2}]


def test_attribute_and_invoke(artemis):
    assert manage("attribute", "broker", "Version", url=artemis).lines == [artemis.version]
    options = '{"field": "name", "operation": "EQUALS", "value": "DLQ"}'
    listing = manage("invoke", "broker", "listQueues", options, "-1", "-1", url=artemis)
    assert [row["name"] for row in listing.records[0]["data"]] == ["DLQ"]
    assert manage("invoke", "queue.DLQ", "isPaused", "--json", url=artemis).records == [False]


def test_failures_name_their_cause(classic, artemis, name):
    assert "AMQ229069" in manage("invoke", "broker", "nothing", url=artemis, code=1).stderr
    assert "--yse" in manage("invoke", "broker", "nothing", "--yse", url=artemis, code=2).stderr
    assert "JMX" in manage("attribute", "broker", "Version", url=classic, code=1).stderr
    assert "wildcards" in manage("purge", f"{name}.>", url=classic, code=2).stderr
    assert "no queue named" in manage("purge", name, url=classic, code=1).stderr


if hasattr(os, "openpty"):

    @pytest.mark.parametrize(
        ("words", "question", "answer", "left"),
        [
            (["purge", "{name}"], "Delete everything in queue://{name} (2 messages)?", b"n\n", 2),
            (["purge", "{name}"], "Delete everything", b"y\n", 0),
            (["remove", "{name}", "{id}"], "Delete {id} from", b"\n", 2),
            (["invoke", "queue.{name}", "removeMessages", ""], 'removeMessages("")', b"n\n", 2),
        ],
    )
    def test_a_terminal_is_asked_first(artemis, name, words, question, answer, left):
        keyboard, terminal = os.openpty()
        os.write(keyboard, answer)
        with amqfast.connect(artemis.url) as conn:
            facts = {"name": name, "id": fill(conn, name, numbers(2))[0]}
            words = [word.format(**facts) for word in words]
            with start("amqfast", "manage", *words, url=artemis, stdin=terminal) as command:
                assert command.wait() == (1 if left else 0)
            assert question.format(**facts) in command.stderr.seen[0]
            assert conn.management().message_count(name) == left
        os.close(keyboard)
        os.close(terminal)
