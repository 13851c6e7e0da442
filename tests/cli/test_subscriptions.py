import socket

import pytest

import amqfast
from amqfast import Topic
from tests.support.commands import run


def test_a_table_and_json(broker, name):
    with amqfast.connect(broker.url, client_id=name) as conn:
        session = conn.session()
        with session.consumer(Topic(name), durable="feed"):
            table = run("amqfast", "subscriptions", url=broker)
            records = run("amqfast", "subscriptions", "--json", url=broker).records
        session.unsubscribe("feed")
    backlog = "0" if broker.kind == "artemis" else "-"
    assert [name, name, "feed", "-", backlog, "yes"] in [line.split() for line in table.lines]
    assert ("--store" in table.stderr) == (broker.kind == "classic")
    assert [each["name"] for each in records if each["client_id"] == name] == ["feed"]


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["--prefix", "A_"], 2, "need --store"),
        (["--store", "jdbc:h2:mem:"], 2, "--driver"),
        (["--store", "jdbc:h2:mem:", "--driver", "absent.jar"], 2, "no file absent.jar"),
        (["--store", "x", "--driver", "no_such_driver"], 2, "no_such_driver"),
        (["--store", ":memory:", "--driver", "sqlite3", "--prefix", "a b"], 2, "plain SQL name"),
        (["--store", ":memory:", "--driver", "sqlite3"], 1, "can't read ACTIVEMQ_ACKS"),
    ],
)
def test_a_store_that_cant_be_read(options, code, cause):
    assert cause in run("amqfast", "subscriptions", *options, code=code).stderr


def test_a_password_in_the_stores_url_is_not_repeated():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://ann:se%cret@127.0.0.1:{closed.getsockname()[1]}/amq"
        result = run("amqfast", "subscriptions", "--store", url, code=3)
    assert "can't open the store" in result.stderr
    assert "se%cret" not in result.stderr
