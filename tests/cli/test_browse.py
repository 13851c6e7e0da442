from tests.support.commands import run
from tests.support.messages import dead_letter_queue, fail, fill, left_in


def test_a_table_shows_text_literally_and_consumes_nothing(broker, name):
    fill(broker, name, ["[bold]\x1b[2J\n", "x" * 500], lambda body: {"k": "\x07"})
    heading, first, second = run("amqfast", "browse", name, url=broker).lines
    assert heading.split() == ["SENT", "ID", "KIND", "PROPERTIES", "BODY"]
    assert first.split()[-2:] == [r"k=\x07", r"[bold]\x1b[2J\n"]
    assert second.endswith("x...")
    assert [message.redelivered for message in left_in(broker, name)] == [False, False]


def test_summary_by_origin_and_cause(broker, name):
    fail(broker, f"{name}.a", ["1", "2"], "order 17 is unknown", type=name)
    fail(broker, f"{name}.a", ["3"], "order 18 is unknown", type=name)
    fail(broker, f"{name}.b", ["4"], "100% of it's bad", type=name)
    browse = ["amqfast", "browse", dead_letter_queue(broker.kind), "-s", f"JMSType = '{name}'"]
    summary = run(*browse, "--summary", "--json", url=broker).records
    assert [(row["messages"], row["origin"], row["cause"]) for row in summary] == [
        (3, f"queue://{name}.a", "order # is unknown"),
        (1, f"queue://{name}.b", "100% of it's bad"),
    ]
    assert run(*browse, "--json", "--cause", "% of it's", url=broker).bodies == ["4"]
    assert run(*browse, "--json", "--origin", f"{name}.a", url=broker).bodies == ["1", "2", "3"]


def test_origins_on_the_newest_artemis(artemis_newest, name):
    fail(artemis_newest, name, ["1"], "no", type=name)
    browse = ["amqfast", "browse", "DLQ", "--json", "-s", f"JMSType = '{name}'"]
    [record] = run(*browse, url=artemis_newest).records
    assert record["original_destination"] == f"queue://{name}"
