import pytest

import amqfast
from amqfast._core.failover import Failover
from amqfast._wire.structures import ConnectionControl
from tests.core.rig import Rig, settings_for

ABC = "failover:(tcp://a:1,tcp://b:1,tcp://c:1)"
IN_ORDER = f"{ABC}?randomize=false"


def lost(url):
    rig = Rig(url).connect()
    rig.cut()
    return rig


def pauses(rig, count):
    found = []
    for _ in range(count):
        before = rig.now
        rig.refuse()
        found.append(rig.now - before)
    return found


def attempts(rig):
    return "".join(iter(rig.refuse, None))


@pytest.mark.parametrize(
    ("options", "longest"),
    [
        ("", [0.01, *(0.01 * 2**n for n in range(9)), 5, 5]),
        (
            "initialReconnectDelay=100&backOffMultiplier=3&maxReconnectDelay=800",
            [0.1, 0.1, 0.3, 0.8],
        ),
        ("initialReconnectDelay=500&useExponentialBackOff=false", [0.5] * 5),
        ("initialReconnectDelay=0", [0.001, 0.001, 0.002]),
    ],
)
def test_pauses_grow_to_a_cap(options, longest):
    for pause, most in zip(
        pauses(lost(f"tcp://a:1?{options}"), len(longest)), longest, strict=True
    ):
        assert most / 2 - 1e-9 <= pause <= most + 1e-9


def test_pauses_have_jitter_and_never_end():
    late = pauses(lost("tcp://a:1?backOffMultiplier=1000"), 1500)[-50:]
    assert len({round(pause, 3) for pause in late}) > 25
    assert max(late) <= 5


def test_a_round_has_no_pause_and_a_link_resets_the_back_off():
    rig = lost(IN_ORDER)
    assert [pause > 0 for pause in pauses(rig, 30)] == [True, False, False] * 10
    rig.connect().cut()
    assert pauses(rig, 1)[0] <= 0.01


def test_a_broker_that_drops_every_link_is_not_hammered():
    rig, links = lost("tcp://a:1"), 0
    while rig.now < 10:
        rig.connect().cut()
        links += 1
    assert links < 60


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("tcp://a:1", "a"),
        ("tcp://a:1?startupMaxReconnectAttempts=3", "aaa"),
        (f"{IN_ORDER}&startupMaxReconnectAttempts=2&maxReconnectAttempts=5", "abcabc"),
        (f"{IN_ORDER}&maxReconnectAttempts=0", "abc"),
    ],
)
def test_attempts_at_the_first_connect(url, expected):
    assert attempts(Rig(url)) == expected


@pytest.mark.parametrize("rounds", [0, 2])
def test_attempts_after_a_lost_link(rounds):
    rig = lost(f"{IN_ORDER}&maxReconnectAttempts={rounds}")
    assert attempts(rig) == "abc" * rounds
    assert rig.engine.state == "failed"


def test_the_first_connect_uses_its_time_and_names_every_address():
    rig = Rig(ABC, timeout=10)
    attempts(rig)
    assert 9 <= rig.now <= 10
    with pytest.raises(amqfast.ConnectError) as caught:
        rig.opening.result()
    assert all(f"{host}:1: the connection was refused" in str(caught.value) for host in "abc")


def test_a_silent_address_leaves_time_for_the_others():
    rig = Rig(IN_ORDER, timeout=9)
    rig.wait(3.1)
    assert rig.next_attempt() == "b"
    rig.wait(5.9)
    assert isinstance(rig.opening.error, amqfast.ConnectError)


def test_connection_timeout_limits_one_attempt():
    rig = Rig("failover:(tcp://a:1?connectionTimeout=200,tcp://b:1)?randomize=false")
    rig.wait(0.21)
    assert rig.next_attempt() == "b"


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ("", "abc"),
        ("randomize=false", "a"),
        ("priorityBackup=true", "a"),
        ("priorityBackup=true&priorityURIs=tcp://c:1", "c"),
    ],
)
def test_which_address_comes_first(options, first):
    rig = lost(f"{ABC}?{options}")
    rounds = [[rig.refuse() for _ in range(3)] for _ in range(100)]
    assert {each[0] for each in rounds} == set(first)
    assert all(sorted(each) == ["a", "b", "c"] for each in rounds)


@pytest.mark.parametrize(
    ("url", "known"),
    [
        ("failover:(tcp://a:1)", {"a", "x"}),
        ("failover:(tcp://a:1)?updateURIsSupported=false", {"a"}),
        ("tcp://a:1", {"a"}),
    ],
)
def test_addresses_that_a_cluster_announces(url, known):
    rig = Rig(url).connect()
    rig.say(ConnectionControl(connected_brokers="tcp://x:1,nonsense://,tcp://a:1"))
    assert rig.engine.state == "connected"
    rig.cut()
    assert {rig.refuse() for _ in range(6)} == known


@pytest.mark.parametrize(
    "control",
    [
        {"reconnect_to": "tcp://x:1"},
        {"connected_brokers": "tcp://x:1", "rebalance_connection": True},
    ],
)
@pytest.mark.parametrize(
    ("options", "host"),
    [("", "x"), ("rebalanceUpdateURIs=false", "a"), ("reconnectSupported=false", "a")],
)
def test_moving_when_the_cluster_asks(control, options, host):
    rig = Rig(f"failover:(tcp://a:1)?{options}").connect()
    rig.say(ConnectionControl(**control))
    assert rig.next_attempt() == host


def test_nodes_cannot_pass_a_newcomer_round_for_ever():
    rig = Rig("failover:(tcp://a:1)")
    rig.greet()
    rig.say(ConnectionControl(reconnect_to="tcp://x:1"))
    login = rig.greet()
    rig.say(ConnectionControl(reconnect_to="tcp://a:1"))
    rig.answer(login)
    assert (rig.engine.state, rig.next_attempt()) == ("connected", "x")


def test_a_cluster_cannot_weaken_tls():
    settings = settings_for("failover:(ssl://a:1)?nested.connectionTimeout=700")
    failover, [current] = Failover(settings, lambda: 0), settings.target.endpoints
    plain = ConnectionControl(reconnect_to="tcp://x:1", connected_brokers="tcp://x:1")
    assert failover.learn(plain, current) is None
    pushed = "tcp://x:1,ssl://y:1?verifyHostName=false"
    wanted = failover.learn(
        ConnectionControl(connected_brokers=pushed, rebalance_connection=True), current
    )
    assert (wanted.url, wanted.verify_host_name, wanted.connect_timeout) == ("ssl://y:1", True, 0.7)
    assert {failover.next_attempt()[0].url for _ in range(6)} == {"ssl://a:1", "ssl://y:1"}
