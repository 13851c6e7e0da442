import re

import pytest

from tests.support.commands import run


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_plays_both_examples_beside_their_events(kind):
    elsewhere = {"AMQFAST_URL": "tcp://127.0.0.1:1", "AMQFAST_USERNAME": "ann"}
    shown = run("amqfast", "demo", "--kind", kind, env=elsewhere, timeout=110).stdout
    rows = [re.sub(r"ID:\S+", "NAME", row) for row in re.findall(r"\w+ \| .*", shown)]
    assert rows[0] == "watcher | Watching for temporary destinations."
    assert sorted(zip(rows[1:9:2], rows[2:9:2], strict=True)) == [
        (
            f"event | Destination{verb} {what}://NAME",
            f"watcher | Temporary Destination NAME {verb}.",
        )
        for verb in ("Added", "Removed")
        for what in ("temp-queue", "temp-topic")
    ]
    assert rows[9:] == [
        "sender | Nobody listens to HEART-BEAT-CHANNEL; waiting.",
        "event | ConsumerStarted topic://HEART-BEAT-CHANNEL consumer_count=1",
        *["listener | received Alive"] * 3,
        "event | ConsumerStopped topic://HEART-BEAT-CHANNEL consumer_count=0",
        "sender | Nobody listens to HEART-BEAT-CHANNEL; waiting.",
    ]
