import amqfast
from tests.support.commands import run


def test_sends_counts_removes_and_leaves_nothing(broker):
    sent, *rest = run("amqfast-management", url=broker).lines
    assert sent.startswith("Sent ID:")
    assert rest == ["Message count: 1", "Removed by id: True", "Message count: 0", "Received: None"]
    with amqfast.connect(broker.url) as conn:
        assert not [queue for queue in conn.management().queues() if "example" in queue.name]
