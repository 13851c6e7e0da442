import amqfast
from tests.support.commands import run
from tests.support.messages import fill, numbers


def test_a_table_and_json_of_the_queues_that_match(broker, name):
    with amqfast.connect(broker.url) as conn:
        fill(conn, f"{name}.a", numbers(2))
        fill(conn, f"{name}.b\x1b[2J", numbers(1))
    heading, *rows = run("amqfast", "queues", f"{name}.>", url=broker).lines
    assert heading.split()[:2] == ["NAME", "DEPTH"]
    assert [row.split()[1] for row in rows] == ["2", "1"]
    assert "\x1b" not in rows[1]
    records = run("amqfast", "queues", "--json", url=broker).records
    counts = {"depth": 2, "enqueued": 2, "dequeued": 0, "consumers": 0, "in_flight": 0}
    assert {"name": f"{name}.a", **counts} in records


def test_a_topic_is_no_pattern():
    assert "must name queues" in run("amqfast", "queues", "topic://a", code=2).stderr
