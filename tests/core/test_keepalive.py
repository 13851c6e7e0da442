import pytest

from amqfast._wire import structures as wire
from tests.core.rig import Rig, names


def test_an_idle_link_is_never_quiet_for_half_the_limit():
    rig = Rig().connect()
    for _ in range(20):
        rig.wait(15)
        rig.say(wire.KeepAliveInfo())
        assert rig.written()
    assert rig.engine.state == "connected"


def test_a_quiet_broker_is_probed_and_kept_if_it_answers():
    rig = Rig().connect()
    for _ in range(20):
        rig.wait(20)
        probes = [command for command in rig.written() if command.response_required]
        assert probes
        for probe in probes:
            rig.answer(probe)
    assert rig.engine.reconnects == 0
    assert not rig.engine.hub.requests


@pytest.mark.parametrize(
    ("url", "ours", "brokers", "limit"),
    [
        ("tcp://a:1", 30, 30, 30),
        ("tcp://a:1", 6, 30, 6),
        ("tcp://a:1", 60, 12, 12),
        ("tcp://a:1", 6, 0, 6),
        ("tcp://a:1?wireFormat.maxInactivityDuration=3000", 30, 30, 3),
    ],
)
def test_silence_ends_the_link_at_the_lower_limit(url, ours, brokers, limit):
    rig = Rig(url, inactivity_timeout=ours).connect(inactivity=brokers)
    rig.wait(limit * 0.99)
    assert rig.engine.state == "connected"
    rig.wait(limit * 0.2)
    assert rig.engine.state == "reconnecting"
    assert "a:1: the broker sent nothing" in str(rig.engine.last_error)


def test_without_a_limit_nothing_is_sent_or_expected():
    rig = Rig("tcp://a:1?useInactivityMonitor=false").connect()
    rig.wait(3600)
    assert rig.offer.properties["MaxInactivityDuration"] == 0
    assert (rig.engine.state, rig.written()) == ("connected", [])


def test_a_keep_alive_that_wants_an_answer_gets_one():
    rig = Rig().connect()
    rig.say(wire.KeepAliveInfo(response_required=True))
    [echo] = rig.written()
    assert (names([echo]), echo.response_required) == (["KeepAliveInfo"], False)


def test_our_own_stall_is_not_blamed_on_the_broker():
    rig = Rig().connect()
    rig.now += 100
    rig.engine.tick()
    assert rig.engine.state == "connected"
    rig.cut()
    assert "blocked or the process was suspended for 100.0 s" in str(rig.engine.last_error)
