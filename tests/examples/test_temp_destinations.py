import signal

import pytest

from tests.support.commands import run, start


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_it_prints_what_create_makes_and_deletes(request, kind):
    broker = request.getfixturevalue(kind)
    with start("amqfast-temp-destinations", url=broker) as watcher:
        watcher.stderr.until("Watching")
        made = run("amqfast-temp-destinations", "--create", url=broker).lines
        (queue_kind, queue), (topic_kind, topic) = (line.split()[-1].split("://") for line in made)
        assert (queue_kind, topic_kind) == ("temp-queue", "temp-topic")
        watcher.stdout.until(f"{topic} Removed.")
        assert watcher.stop(signal.SIGTERM) == 0
    for name in (queue, topic):
        assert [line for line in watcher.stdout.seen if f" {name} " in line] == [
            f"Temporary Destination {name} Added.",
            f"Temporary Destination {name} Removed.",
        ]
    assert len(watcher.stderr.seen) == 1
