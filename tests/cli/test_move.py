import json
import os
import random
import signal

import pytest

import amqfast
from amqfast.testing import Broker, Rule, User
from tests.support.commands import run, start
from tests.support.messages import bodies_in, dead_letter_queue, fail, fill, left_in, numbers


def test_dry_run_then_limit(broker, name):
    fill(broker, name, numbers(10), lambda body: {"n": amqfast.java.Short(int(body))}, type="t")
    move = ["amqfast", "move", name, f"{name}.to", "-s", "n > 1", "--json"]
    planned = run(*move, "--dry-run", url=broker)
    assert planned.records == [{"messages": 8, "destination": f"queue://{name}.to"}]
    assert run(*move, "--limit", 3, url=broker).stderr == "amqfast: moved 3 messages\n"
    moved = left_in(broker, f"{name}.to")
    assert [(each.body, each.type) for each in moved] == [("2", "t"), ("3", "t"), ("4", "t")]
    assert repr(moved[0].typed_properties["n"]) == "Short(2)"
    rest = [(message.body, message.redelivered) for message in left_in(broker, name)]
    assert sorted(rest) == [(body, False) for body in "0156789"]


def test_back_to_each_origin(broker, name):
    dead = dead_letter_queue(broker.kind)
    fail(broker, f"{name}.a", numbers(250), "first", type=name)  # past Artemis's listings
    fail(broker, f"{name}.b", ["b"], "first", type=name)
    fill(broker, dead, ["no origin"], type=name)
    ours = ["-s", f"JMSType = '{name}'"]
    result = run("amqfast", "move", dead, "--back", *ours, url=broker, code=6)
    assert "moved 251 messages" in result.stderr
    assert "no origin" in result.stderr
    assert bodies_in(broker, f"{name}.a") == numbers(250)
    with amqfast.connect(broker.url) as conn:
        conn.session().consumer(f"{name}.b").receive(timeout=30).reject("second", redeliver=False)
    # The second failure is not taken for a duplicate, and parking it keeps its origin.
    run("amqfast", "move", dead, f"{name}.parked", *ours, "--cause", "second", url=broker)
    run("amqfast", "move", f"{name}.parked", "--back", url=broker)
    assert bodies_in(broker, f"{name}.b") == ["b"]


def test_artemis_returns_a_message_to_the_subscription_that_failed(artemis, name):
    topic = amqfast.Topic(name)
    with amqfast.connect(artemis.url, client_id=name) as conn:
        good, bad = (conn.session("individual").consumer(topic, durable=each) for each in "gb")
        fill(artemis, topic, ["news"])
        good.receive(timeout=30).ack()
        bad.receive(timeout=30).reject("no", redeliver=False)
        conn.ping()
        run("amqfast", "move", "DLQ", "--back", "--origin", topic, url=artemis)
        fill(artemis, topic, ["next"])
        assert (good.receive(timeout=30).body, bad.receive(timeout=30).body) == ("next", "news")


def test_it_stops_although_failures_come_round_again(broker, name):
    dead = dead_letter_queue(broker.kind)
    fail(broker, name, numbers(20), "no", type=name)
    with amqfast.connect(broker.url) as conn:
        conn.session().consumer(name, listener=lambda each: each.reject("no", redeliver=False))
        result = run("amqfast", "move", dead, "--back", "--origin", name, "--rate", 50, url=broker)
    assert result.stderr == "amqfast: moved 20 messages\n"


def test_newcomers_stay_even_if_they_jump_the_queue(broker, name):
    fill(broker, name, numbers(30))
    with (
        start("amqfast", "move", name, f"{name}.to", "--rate", 30, url=broker) as mover,
        amqfast.connect(broker.url) as conn,
    ):
        with conn.session("client").consumer(f"{name}.to") as consumer:
            assert consumer.receive(timeout=30)
        fill(broker, name, ["new"] * 3, priority=9)
        assert mover.wait() == 0
    assert bodies_in(broker, f"{name}.to") == numbers(30)
    assert bodies_in(broker, name) == ["new"] * 3


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_killed_at_random_it_loses_and_doubles_nothing(request, kind, name):
    broker, chance = request.getfixturevalue(kind), random.Random(1)
    fill(broker, name, numbers(4000))
    move = ["amqfast", "move", name, f"{name}.to"]
    arrived = []
    with amqfast.connect(broker.url) as conn, conn.session().consumer(f"{name}.to") as consumer:
        for _ in range(4):
            with start(*move, "--rate", 1500, url=broker) as mover:
                for _ in range(chance.randrange(151, 400)):
                    if len(arrived) < 4000:
                        arrived.append(consumer.receive(timeout=30).body)
                mover.process.kill()
        # The broker may still hold some for the last mover.
        assert any(run(*move, url=broker, code=None).code == 0 for _ in range(5))
    assert sorted(arrived + bodies_in(broker, f"{name}.to"), key=int) == numbers(4000)
    assert left_in(broker, name) == []


def test_messages_that_another_consumer_holds_are_reported(broker, name):
    fill(broker, name, numbers(5))
    with amqfast.connect(broker.url) as conn:
        assert conn.session("client").consumer(name).receive(timeout=30)
        result = run("amqfast", "move", name, "nowhere", "--timeout", 2, url=broker, code=6)
    assert "other consumers" in result.stderr


@pytest.mark.parametrize(("answer", "code", "left"), [("n", 1, ["a"]), ("y", 0, [])])
def test_it_asks_on_a_terminal(classic, name, answer, code, left):
    fill(classic, name, ["a"])
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal, "rb") as stdin:
        keys.write(f"{answer}\n".encode())
        with start("amqfast", "move", name, "elsewhere", url=classic, stdin=stdin) as mover:
            assert mover.wait() == code
    assert f"Move 1 message from queue://{name} to queue://elsewhere?" in mover.stderr.seen[0]
    assert bodies_in(classic, name) == left


def test_interrupted_it_says_how_far_it_got(classic, name):
    fill(classic, name, numbers(100))
    move = ["amqfast", "move", name, f"{name}.to", "--rate", 0.01, "--json"]
    with start(*move, url=classic) as mover, amqfast.connect(classic.url) as conn:
        assert conn.session().consumer(f"{name}.to").receive(timeout=30).body == "0"
        assert mover.stop(signal.SIGINT) == 130
    [account] = mover.stderr.seen
    reported = sum(json.loads(line)["messages"] for line in mover.stdout.seen)
    assert reported == 1 or account.endswith("all or none of 1 more")
    assert bodies_in(classic, name) == numbers(1, 100)


def test_what_artemis_refuses_stays_where_it_was():
    users = ["users"]
    everything = {"read": users, "write": users, "admin": users, "manage": users}
    with Broker(
        "artemis",
        users=[User("ops", "secret")],
        rules=[Rule("queue://>", **everything), Rule("queue://closed", read=users, admin=users)],
        policies={
            "queue://full": {"max-size-bytes": 10_000, "address-full-policy": "FAIL"},
            "queue://absent": {"auto-create-queues": False, "auto-create-addresses": False},
        },
    ) as broker:
        login = {"AMQFAST_URL": broker.url, "AMQFAST_USERNAME": "ops", "AMQFAST_PASSWORD": "secret"}
        lines = "\n".join(numbers(100))
        run("amqfast", "send", "source", input=lines, env=login)
        for target in ("closed", "absent", "full"):
            refused = run("amqfast", "move", "source", target, env=login, code=None)
            assert len(run("amqfast", "browse", "source", "--json", env=login).lines) == 100, (
                target,
                refused.stderr,
            )
            assert refused.code != 0
            assert run("amqfast", "send", target, input=lines, env=login, code=None).code != 0, (
                target
            )


def test_options_do_not_disguise_the_same_queue(classic, name):
    refused = run("amqfast", "move", name, f"{name}?consumer.exclusive=true", url=classic, code=2)
    assert "name one destination" in refused.stderr
