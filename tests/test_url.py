import re
import traceback
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amqfast.errors import InvalidURL
from amqfast.url import Endpoint, options, parse, parse_cluster, split_consumer_options

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def urls(endpoints):
    return [endpoint.url for endpoint in endpoints]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tcp://a:1", "tcp://a:1"),
        ("a:1", "tcp://a:1"),
        ("my_broker", "tcp://my_broker:61616"),
        ("ssl://a", "ssl://a:61617"),
        ("nio://a:1/", "tcp://a:1"),
        ("NIO+SSL://A.Example:1", "ssl://a.example:1"),
        ("tcp://[::1]:1", "tcp://[::1]:1"),
        ("[FE80::1%25eth0]", "tcp://[fe80::1%eth0]:61616"),
        ('\ufeff "tcp://a:1"\r\n', "tcp://a:1"),
        (r"failover\:(tcp\://a\:1)?randomize\=false", "tcp://a:1"),
        ("failover:(tcp://a:1,ssl://b:2)", "tcp://a:1 ssl://b:2"),
        ("Failover: ( tcp://a:1 ,\n tcp://b:2, ) ? randomize = FALSE", "tcp://a:1 tcp://b:2"),
        ("failover://(a:1,[::1]:2)", "tcp://a:1 tcp://[::1]:2"),
        ("failover://tcp://a:1", "tcp://a:1"),
        ("failover:tcp://a:1?keepAlive=true,tcp://b:2?randomize=false", "tcp://a:1 tcp://b:2"),
        ("tcp://u:p@a:1,tcp://u:p@b:2", "tcp://a:1 tcp://b:2"),
        ("a:1,b:2,a:1", "tcp://a:1 tcp://b:2"),
        ("failover:(a:1,b:2,c:3)?priorityURIs=tcp://b:2,c:3", "tcp://b:2 tcp://c:3 tcp://a:1"),
    ],
)
def test_addresses(text, expected):
    assert urls(parse(text).endpoints) == expected.split()


def test_amazon_mq():
    target = parse("failover:(ssl://a:61617?keepAlive=true,ssl://b:61617)?randomize=true")
    assert target.endpoints == (
        Endpoint("a", 61617, True, keep_alive=True),
        Endpoint("b", 61617, True),
    )
    assert (target.failover, target.randomize) == (True, True)
    assert not parse("ssl://a").failover


def test_an_address_overrides_nested_options():
    first, second = parse(
        "failover:(a?wireFormat.maxInactivityDuration=500,b)"
        "?nested.wireFormat.maxInactivityDuration=2000&amp;nested.socket.verifyHostName=false"
    ).endpoints
    assert (first.inactivity_timeout, second.inactivity_timeout) == (0.5, 2)
    assert (first.verify_host_name, second.verify_host_name) == (False, False)


@pytest.mark.parametrize(
    ("query", "field", "value"),
    [
        ("connectionTimeout=1500", "connect_timeout", 1.5),
        ("connectionTimeout=0", "connect_timeout", None),
        ("wireformat.TIGHTencodingenabled=false", "tight", False),
        ("wireFormat.cacheSize=0", "cache_size", 16383),
        ("wireFormat.maxInactivityDuration=0", "inactivity_timeout", 0),
        ("useInactivityMonitor=false", "inactivity_timeout", 0),
        ("wireFormat.maxFrameSize=104857600", "max_frame_size", 104857600),
        ("maxReconnectAttempts=-1", "max_attempts", None),
        ("maxReconnectAttempts=0", "max_attempts", 0),
        ("useExponentialBackOff=false&backOffMultiplier=3", "backoff", 1),
        ("backOffMultiplier=1.5", "backoff", 1.5),
        ("timeout=-1", "send_timeout", None),
        ("jms.sendTimeout=3000", "send_timeout", 3),
        ("reconnectSupported=false", "rebalance", False),
        ("jms.clientID=a+b%2Bc", "client_id", "a b+c"),
        ("jms.userName=me@corp", "username", "me@corp"),
        ("jms.prefetchPolicy.queuePrefetch=0&jms.prefetchPolicy.all=5", "prefetch_queue", 0),
        ("jms.prefetchPolicy.queuePrefetch=0&jms.prefetchPolicy.all=5", "prefetch_topic", 5),
        ("jms.useAsyncSend=true&soTimeout=1", "ignored", ("jms.useAsyncSend", "soTimeout")),
        ("jms.nonBlockingRedelivery=true", "redelivery", {"ordered": False}),
    ],
)
def test_options(query, field, value):
    target = parse(f"tcp://a:1?{query}")
    assert getattr(target.endpoints[0] if field in Endpoint._fields else target, field) == value


@pytest.mark.parametrize(
    ("query", "policy"),
    [
        ("maximumRedeliveries=-1 maximumRedeliveryDelay=-1", {"max_redeliveries": None}),
        ("backOffMultiplier=2", {}),
        ("useExponentialBackOff=true", {"backoff": 5}),
        ("useExponentialBackOff=true backOffMultiplier=2", {"backoff": 2}),
        ("initialRedeliveryDelay=0 redeliveryDelay=250", {"delay": 0.25}),
        ("initialRedeliveryDelay=500 maximumRedeliveryDelay=9000", {"delay": 0.5, "max_delay": 9}),
    ],
)
def test_redelivery(query, policy):
    query = "&".join(f"jms.redeliveryPolicy.{option}" for option in query.split())
    assert parse(f"a?{query}").redelivery == policy


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "names no broker"),
        ("failover:()", "names no broker"),
        ("tcp://:1", "host is missing"),
        ("tcp://a b:1", "host name"),
        ("tcp://a..b", "host name"),
        ("tcp://a:70000", "port"),
        ("tcp://a:1/queue", "no path"),
        ("tcp://::1:61616", "brackets"),
        ("tcp://[nope]:1", "IPv6"),
        ("amqp+ssl://a:5671", "amqp is another protocol.*OpenWire"),
        ("failover:(stomp://a:61613)", "stomp is another protocol"),
        ("vm://localhost", "unsupported scheme 'vm'"),
        ("failover:(tcp://a", "closing parenthesis"),
        ("failover:(a)randomize=false", "may follow"),
        ("failover:(failover:(a,b),c)", "nested"),
        ("a?randomise=true", "'randomise'; did you mean randomize"),
        ("tcp://u:p@a?clientID=x", "'clientID'; did you mean jms.clientID"),
        ("a?randomize=yes", "randomize must be true or false"),
        ("a?timeout=3s", "timeout must be .* milliseconds"),
        ("a?wireFormat.cacheSize=50", "from 100"),
        ("a?wireFormat.version=8", "from 9 to 12"),
        ("tcp://u:p@a?jms.password=q", "more than one password"),
        pytest.param("a" * 70000, "longer than", id="long"),
        pytest.param("failover:" + "(" * 60000, "nested", id="deep"),
        pytest.param("a," * 300, "more than 256", id="wide"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InvalidURL, match=cause):
        parse(text)


@seeded
@given(st.text(min_size=1))
def test_escaped_passwords_survive(password):
    escaped = quote(password, safe="")
    assert parse(f"failover:(ssl://me:{escaped}@a,ssl://b)").password == password
    assert parse(f"a?jms.password={escaped}").password == password


def test_unescaped_password_with_one_meaning():
    target = parse("tcp://me:p@s/s#w:o,r+d@a:1")
    assert (target.username, target.password) == ("me", "p@s/s#w:o,r+d")


@seeded
@given(
    st.lists(st.sampled_from(["zq", "12", "://", "%ff", *"?&,()=:/ "]), max_size=6).map("".join),
    st.sampled_from(["tcp://me:{}@a:1", "failover:(ssl://me:{}@a,b)", "a?jms.password={}"]),
)
def test_passwords_are_never_shown(password, template):
    try:
        shown = repr(parse(template.format(password)))
    except InvalidURL as error:
        shown = "".join(traceback.format_exception_only(error)) + repr(error.__context__)
    assert "zq" not in shown


@seeded
@given(
    st.lists(
        st.sampled_from(["failover:", "tcp://", "a", "1", "-1", *"()[],?&=@:%", *options.TARGET])
        | st.text(max_size=3)
    ).map("".join)
)
def test_anything_parses_or_is_an_invalid_url(text):
    try:
        endpoints = parse(text).endpoints
    except InvalidURL:
        return
    assert urls(parse(endpoints[0].url).endpoints) == [endpoints[0].url]


def test_cluster_addresses_take_the_users_options_only():
    target = parse("failover:(ssl://a:1?keepAlive=true)?nested.connectionTimeout=2000")
    pushed = "ssl://a:1, ssl://b:2?verifyHostName=false&x=1,tcp://plain:3,amqp://c:4,,ssl://b:2"
    assert parse_cluster(pushed, target) == (
        target.endpoints[0],
        Endpoint("b", 2, True, connect_timeout=2),
    )
    assert urls(parse_cluster("tcp://b:2,ssl://c:3", parse("a"))) == ["tcp://b:2", "ssl://c:3"]


def test_consumer_options():
    assert split_consumer_options("orders") == ("orders", {})
    assert split_consumer_options("why?") == ("why?", {})
    assert split_consumer_options("q?consumer.prefetchSize=0&consumer.selector=a%3D1") == (
        "q",
        {"prefetch": 0, "selector": "a=1"},
    )
    with pytest.raises(
        ValueError, match=r"'consumer.prefetch'; did you mean consumer.prefetchSize"
    ):
        split_consumer_options("q?consumer.prefetch=1")


def test_every_option_is_documented():
    page = (Path(__file__).parents[1] / "docs/urls.md").read_text(encoding="utf-8")
    words = set(re.findall(r"\w+", page))
    tables = options.ENDPOINT, options.TARGET, options.REDELIVERY, options.CONSUMER, options.IGNORED
    assert [name for table in tables for name in table if name.split(".")[-1] not in words] == []
