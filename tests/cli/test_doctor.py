import signal

import pytest

import amqfast
from amqfast.testing import TLS, Broker, Rule, User
from tests.support.commands import run, start
from tests.support.waiting import eventually

TRIED = ["MessageDelivered", "MessageDispatched", "MessageConsumed", "NoConsumer", "SlowConsumer"]


def doctor(broker, *options, **more):
    records = run("amqfast", "doctor", "--json", *options, url=broker, **more).records
    return {record["check"]: record for record in records}


def statuses(findings, *checks):
    return [findings[check]["status"] for check in checks]


def classic_destinations(conn):
    """All of them, advisory topics too, by the statistics plugin."""
    found = set()
    with conn.session() as session:
        replies = session.consumer(session.temporary_queue())
        for scheme in ("queue", "topic"):
            stem = "ActiveMQ.Statistics.Destination."
            request = f"{scheme}://{stem}>{stem}List.End.With.Null"
            session.producer().send(None, destination=request, reply_to=replies.destination)
            while body := replies.receive(20).body:
                found.add((body["destinationName"], body["size"]))
    return {(name, size) for name, size in found if conn.id not in name}


@pytest.fixture(scope="module")
def guarded(authority, tmp_path_factory):
    """TLS, logins, no statistics, and the optional events for `loud.>` alone."""
    folder, leaf = tmp_path_factory.mktemp("tls"), authority.issue_cert("127.0.0.1", "localhost")
    leaf.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    leaf.private_key_pem.write_to_path(folder / "key.pem")
    flags = ["advisoryForDelivery", "advisoryForDispatched", "advisoryForConsumed"]
    loud = dict.fromkeys([*flags, "sendAdvisoryIfNoConsumers", "advisoryForSlowConsumers"], True)
    staff = {"read": ["staff"], "write": ["staff"], "admin": ["staff"]}
    with Broker(
        users=[User(name, "secret", groups=[name]) for name in ("staff", "watchers", "guests")],
        rules=[
            Rule("queue://>", **staff),
            Rule("topic://>", **staff),
            Rule("topic://ActiveMQ.Advisory.>", read=["watchers"], admin=["watchers", "guests"]),
            Rule("topic://ActiveMQ.Advisory.TempQueue", read=["guests"]),
            Rule("topic://ActiveMQ.Advisory.TempTopic", read=["guests"]),
        ],
        tls=TLS(folder / "cert.pem", folder / "key.pem"),
        policies={"queue://loud.>": loud, "topic://loud.>": loud},
        attributes={"anonymousProducerAdvisorySupport": True},
        statistics=False,
    ) as broker:
        yield broker


def login(user):
    return {"env": {"AMQFAST_USERNAME": user, "AMQFAST_PASSWORD": "secret"}}


@pytest.mark.parametrize("broker", ["classic", "classic5"], indirect=True)
def test_tells_off_from_cant_tell_and_names_the_settings(broker):
    findings = doctor(broker)
    facts = findings["broker"]
    assert (facts["kind"], facts["version"], facts["tls_version"]) == (
        "classic",
        broker.version,
        None,
    )
    assert facts["round_trip"] > 0
    on = ("ConsumerEvent", "MessageDeadLettered", "SlowConsumer (queues)", "queue depth and rates")
    assert set(statuses(findings, *on)) == {"on"}
    for check, status, setting in [
        ("SlowConsumer (topics)", "off", "advisoryForSlowConsumers"),
        ("MessageConsumed", "off", "advisoryForConsumed"),
        ("NoConsumer", "off", "sendAdvisoryIfNoConsumers"),
        ("ProducerEvent (anonymous)", "off", "anonymousProducerAdvisorySupport"),
        ("DestinationFull", "unknown", "advisoryWhenFull"),
    ]:
        assert findings[check]["status"] == status
        assert setting in findings[check]["setting"]


def test_an_expected_event_that_is_off_fails_with_its_setting(classic):
    result = run("amqfast", "doctor", "--expect", "consumer,SlowConsumer", url=classic, code=5)
    assert "advisoryForSlowConsumers" in result.stderr
    for words in ("ActiveMQ Classic 6.3.3", "can't tell", "advisoryForSlowConsumers"):
        assert words in result.stdout
    run("amqfast", "doctor", "--expect", "ConsumerStopped", url=classic)


def test_leaves_nothing_behind_on_classic():
    with Broker(advisories="all") as broker, amqfast.connect(broker.url) as conn:
        # The broker makes these few shared topics for whoever first causes their events.
        for place in ("queue://a", "topic://a"):
            conn.session().producer(place).close()
            conn.delete(place)
        before = classic_destinations(conn)
        conn.advisories()  # its wildcard would keep topics from being deleted
        assert set(statuses(doctor(broker), *TRIED)) == {"on"}
        eventually(lambda: classic_destinations(conn) == before)

        added = conn.advisories(amqfast.advisory.DestinationAdded, destination="queue://>")
        with start("amqfast", "doctor", url=broker) as interrupted:
            next(event for event in added if event.destination)
            interrupted.stop(signal.SIGINT)
        eventually(lambda: classic_destinations(conn) == before)


def test_the_trial_keeps_clear_of_other_consumers(classic, name):
    with amqfast.connect(classic.url) as conn:
        bystander = conn.session().consumer(f"topic://{name}.>")
        findings = doctor(classic, "--prefix", f"{name}.")
        assert bystander.receive(0.1) is None
    assert statuses(findings, "SlowConsumer (queues)", "SlowConsumer (topics)") == ["on", "unknown"]
    assert f"topic://{name}.>" in findings["SlowConsumer (topics)"]["detail"]


def test_the_trial_keeps_clear_of_offline_subscribers(classic, name):
    with amqfast.connect(classic.url, client_id=name) as conn:
        session = conn.session()
        session.consumer(f"topic://{name}.>", durable=name).close()
        findings = doctor(classic, "--prefix", f"{name}.")
        assert "offline" in findings["SlowConsumer (topics)"]["detail"]
        assert not [each for each, _ in classic_destinations(conn) if f"{name}.amqfast" in each]
        with session.consumer(f"topic://{name}.>", durable=name) as subscriber:
            session.producer(f"topic://{name}.a").send("first")
            assert subscriber.receive(20).body == "first"
        session.unsubscribe(name)


def test_passive_holds_no_trial(classic):
    assert set(statuses(doctor(classic, "--passive"), *TRIED)) == {"unknown"}


def test_a_prefix_with_a_wildcard_is_refused(classic):
    assert "--prefix" in run("amqfast", "doctor", "--prefix", "a.>", url=classic, code=2).stderr


def test_names_advisory_support():
    with Broker(advisories=False) as broker:
        findings = doctor(broker)
    for check in ("ConnectionEvent", "DestinationEvent (temporary)", "DestinationFull", *TRIED):
        assert findings[check]["status"] == "off"
        assert findings[check]["setting"].count("advisorySupport") == 1


def test_tls_and_the_policy_of_a_prefix(guarded, pems):
    options = ("--prefix", "loud.", "--tls-ca", pems / "ca.pem")
    findings = doctor(guarded.tls_url, *options, **login("staff"))
    assert findings["broker"]["tls_version"] == "TLSv1.3"
    assert findings["broker"]["tls_cipher"].startswith("TLS_")
    assert findings["broker"]["certificate_expires"]
    assert set(statuses(findings, *TRIED, "ProducerEvent (anonymous)")) == {"on"}
    assert "statisticsBrokerPlugin" in findings["queue depth and rates"]["setting"]
    assert statuses(doctor(guarded, **login("staff")), "MessageDelivered") == ["off"]


def test_a_user_who_may_only_watch(guarded):
    findings = doctor(guarded, **login("watchers"))
    assert statuses(findings, "ConsumerEvent", "SlowConsumer (queues)") == ["on", "unknown"]
    assert "not authorized" in findings["SlowConsumer (queues)"]["detail"]


def test_a_user_who_may_only_see_temporary_destinations(guarded):
    findings = doctor(guarded, **login("guests"))
    checks = ("DestinationEvent (temporary)", "ConnectionEvent", "SlowConsumer")
    assert statuses(findings, *checks) == ["on", "denied", "denied"]
    assert "ActiveMQ.Advisory.Connection" in findings["ConnectionEvent"]["detail"]
    with amqfast.connect(guarded.url, username="staff", password="secret") as conn:
        conn.session().temporary_queue()
        watch = ("watch", "temp-queue://>", "--kind", "destination", "--once", "--json")
        seen = run("amqfast", *watch, url=guarded, **login("guests")).records
    assert [each["connection_id"] for each in seen] == [conn.id]


def test_artemis_as_it_is_shipped(artemis):
    findings = doctor(artemis)
    assert (findings["broker"]["kind"], findings["broker"]["version"]) == ("artemis", "2.40.0")
    checks = ("ConsumerEvent", "SlowConsumer", "MessageExpired", "advisory topics", "NoConsumer")
    assert statuses(findings, *checks) == ["on", "off", "off", "off", "never"]
    assert "slow-consumer-threshold" in findings["SlowConsumer"]["setting"]
    assert "supportAdvisory" in findings["advisory topics"]["setting"]


def test_artemis_with_everything_on_is_left_as_it_was():
    staff = {right: ["staff"] for right in ("read", "write", "admin", "manage")}
    with (
        Broker(
            "artemis",
            advisories="all",
            policies={"queue://>": {"slow-consumer-threshold": 1}},
            users=[User(name, "secret", groups=[name]) for name in ("staff", "guests")],
            rules=[Rule("queue://>", **staff)],
        ) as broker,
        amqfast.connect(broker.url, username="staff", password="secret") as conn,
    ):
        management = conn.management()

        def contents():
            return [
                sorted(management.attribute("broker", names))
                for names in ("AddressNames", "QueueNames")
            ], management.queues()

        before = contents()
        findings = doctor(broker, **login("staff"))
        checks = ("SlowConsumer", "MessageDispatched", "advisory topics", "MessageExpired")
        assert statuses(findings, *checks) == ["on", "on", "on", "unknown"]
        refused = doctor(broker, **login("guests"))
        assert (refused["broker"]["version"], refused["ConsumerEvent"]["status"]) == (
            None,
            "denied",
        )
        eventually(lambda: contents() == before)
