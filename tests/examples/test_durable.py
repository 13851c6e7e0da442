from tests.support.commands import run


def test_collects_the_backlog_and_unsubscribes(broker):
    lines = run("amqfast-durable", url=broker).lines
    assert lines[2:] == [*(f"Collected: News {n}" for n in (1, 2, 3)), "Unsubscribed."]
