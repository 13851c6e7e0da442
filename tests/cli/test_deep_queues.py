"""Queues that are deeper than Classic's limits on browsing, paging and memory."""

import pytest

from amqfast.testing import Broker
from tests.support.commands import run
from tests.support.messages import bodies_in, fill, left_in, numbers


@pytest.fixture(scope="module", params=[True, False], ids=["statistics", "no_statistics"])
def capped(request):
    policies = {"queue://>": {"maxBrowsePageSize": 400}}
    with Broker(statistics=request.param, policies=policies, memory_limit=32 << 20) as broker:
        yield broker


def test_a_browse_that_is_cut_short_says_so(capped, name):
    browse = ["amqfast", "browse", name, "--json"]
    fill(capped, name, numbers(400))
    assert run(*browse, url=capped).stderr == ""
    fill(capped, name, numbers(400, 1000), type="late")
    result = run(*browse, url=capped, code=6)
    assert result.bodies == numbers(400)
    [line] = result.stderr.splitlines()
    assert "first 400" in line
    assert "maxBrowsePageSize" in line
    assert "maxBrowsePageSize" in run(*browse, "-s", "JMSType = 'late'", url=capped, code=6).stderr
    assert (
        "at least 400" in run("amqfast", "move", name, "b", "--dry-run", url=capped, code=6).stderr
    )
    assert run(*browse, "--count", 5, url=capped).bodies == numbers(5)
    assert len(left_in(capped, name)) == 1000


def test_all_reads_the_whole_queue(capped, name):
    fill(capped, name, numbers(3000), lambda body: {"n": int(body)} if body != "7" else None)
    browse = ["amqfast", "browse", name, "--json", "--all"]
    assert run(*browse, "-s", "n >= 2990", url=capped).bodies == numbers(2990, 3000)
    assert run(*browse, url=capped).bodies == numbers(3000)
    assert sorted(bodies_in(capped, name), key=int) == numbers(3000)


def move_from_the_depths(broker, name, **options):
    wanted = ["5", *numbers(2500, 3000)]
    fill(
        broker,
        name,
        numbers(3000),
        lambda body: {"bad": True} if body in wanted else None,
        **options,
    )
    run("amqfast", "move", name, f"{name}.to", "-s", "bad = TRUE", url=broker)
    assert bodies_in(broker, f"{name}.to") == wanted
    rest = [(message.body, message.redelivered) for message in left_in(broker, name)]
    assert rest == [(body, False) for body in numbers(2500) if body != "5"]


@pytest.mark.parametrize("group", [None, "one"])
def test_a_selector_reaches_past_the_head(capped, name, group):
    move_from_the_depths(capped, name, group=group)


def test_a_selector_on_the_brokers_as_shipped(broker, name):
    move_from_the_depths(broker, name)


def test_more_than_the_broker_has_memory_for(capped, name):
    for number in range(40):
        fill(capped, name, [bytes(1 << 20)], type=str(number))
    code = 6 if capped.statistics else 0
    assert (
        "memoryLimit" in run("amqfast", "browse", name, "--summary", url=capped, code=code).stderr
    )
    last = run("amqfast", "move", name, f"{name}.to", "-s", "JMSType = '39'", url=capped, code=code)
    assert "memoryLimit" in last.stderr
    assert "moved 40" in run("amqfast", "move", name, f"{name}.to", url=capped).stderr
    assert len(left_in(capped, f"{name}.to")) == 40
