"""Each option has its effect on a real broker. Options share brokers, to keep this quick."""

import socket
import ssl
import subprocess
from xml.etree import ElementTree

import pytest

from amqfast.testing import JDBC, TLS, Broker, BrokerUnavailable, Rule, User, _artemis
from tests.support import java
from tests.testing import jms

ADMIN = ("admin", ' p&s<"w#{1+1}${x}\\é=:😀')
READER = ("reader", "secret")
STOMP_CONNECT = b"CONNECT\naccept-version:1.2\nhost:x\nlogin:reader\npasscode:secret\n\n\0"
AMQP_HEADER = b"AMQP\3\1\0\0"


@pytest.fixture(scope="module", params=["classic", "artemis"])
def guarded(request, pems):
    admins, everyone = ["admins"], ["admins", "users"]
    with Broker(
        request.param,
        users=[User(*ADMIN, groups=admins), User(*READER)],
        rules=[
            Rule("queue://>", read=everyone, write=admins, admin=admins, manage=admins),
            Rule("topic://ActiveMQ.Advisory.>", read=everyone, write=everyone, admin=everyone),
        ],
        tls=TLS(pems / "127.0.0.1.pem", client_ca=pems / "ca.pem"),
        protocols=["stomp", "amqp", "nio"],
    ) as broker:
        yield broker


def dial(url):
    return socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), timeout=20)


@pytest.mark.parametrize("login", [(), ("reader", "wrong")])
def test_users_must_log_in(guarded, name, login):
    with pytest.raises(jms.refused(), match=r"(?i)password is invalid"):
        jms.receive(guarded.url, name, *login)


def test_rules_say_who_may_write(guarded, name):
    jms.send(guarded.url, name, "hello", *ADMIN)
    assert jms.receive(guarded.url_for("nio"), name, *READER) == "hello"
    with pytest.raises(jms.refused(), match=r"not authorized to write|permission='SEND'"):
        jms.send(guarded.url, name, "hello", *READER)


def test_other_protocols_answer(guarded):
    with dial(guarded.url_for("stomp")) as link:
        link.sendall(STOMP_CONNECT)
        assert link.recv(9) == b"CONNECTED"
    with dial(guarded.url_for("amqp")) as link:
        link.sendall(AMQP_HEADER)
        assert link.recv(8) == AMQP_HEADER


def test_tls_wants_a_client_certificate(guarded, authority):
    context = ssl.create_default_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2  # which refuses within the handshake
    authority.configure_trust(context)
    with pytest.raises((ssl.SSLError, ConnectionError)), dial(guarded.tls_url) as link:
        context.wrap_socket(link, server_hostname="127.0.0.1")
    authority.issue_cert("client").configure_cert(context)
    with context.wrap_socket(dial(guarded.tls_url), server_hostname="127.0.0.1") as link:
        assert link.getpeercert()["subjectAltName"] == (("IP Address", "127.0.0.1"),)


def test_a_certificate_without_its_key_is_named(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with pytest.raises(BrokerUnavailable, match=r"ca\.pem"), Broker(tls=TLS(tmp_path / "ca.pem")):
        pass


def test_classic_has_the_scheduler_and_the_statistics_plugin(classic, name):
    with jms.session(classic.url) as session:
        queue = session.createQueue(name)
        consumer = session.createConsumer(queue)
        delayed = session.createMessage()
        delayed.setLongProperty("AMQ_SCHEDULED_DELAY", 1)
        session.createProducer(queue).send(delayed)
        assert consumer.receive(jms.PATIENCE_MS).propertyExists("scheduledJobId")

        request = session.createMessage()
        request.setJMSReplyTo(queue)
        session.createProducer(session.createQueue("ActiveMQ.Statistics.Broker")).send(request)
        assert consumer.receive(jms.PATIENCE_MS).getString("brokerName") == "localhost"


@pytest.fixture(scope="module")
def tuned():
    with Broker(
        name="tuned",
        advisories="all",
        scheduler=False,
        statistics=False,
        policies={"queue://small.>": {"memoryLimit": 4096}, "temp-queue://>": {"maxPageSize": 9}},
        attributes={"populateJMSXUserID": True},
        connector_options={"wireFormat.maxFrameSize": 50_000, "updateClusterClients": True},
        memory_limit=10_000_000,
        store_limit=1_000_000_000,
        fail_when_full=True,
    ) as broker:
        yield broker


def test_optional_advisories_are_sent_and_plugins_can_be_left_out(tuned):
    request = "ActiveMQ.Statistics.Broker"
    with jms.session(tuned.url, "ann", "") as session:
        topic = session.createTopic(f"ActiveMQ.Advisory.MessageConsumed.Queue.{request}")
        advisories = session.createConsumer(topic)
        queue = session.createQueue(request)
        message = session.createMessage()
        message.setJMSReplyTo(session.createQueue("replies"))
        message.setLongProperty("AMQ_SCHEDULED_DELAY", 3_600_000)
        session.createProducer(queue).send(message)
        received = session.createConsumer(queue).receive(jms.PATIENCE_MS)
        assert received.getStringProperty("JMSXUserID") == "ann"
        assert advisories.receive(jms.PATIENCE_MS).getStringProperty("originBrokerName") == "tuned"


def test_limits_refuse_sends(tuned):
    with pytest.raises(jms.refused(), match=r"(?i)frame size"):
        jms.send(tuned.url, "large", "x" * 60_000)
    with jms.session(f"{tuned.url}?jms.alwaysSyncSend=true") as session:
        producer = session.createProducer(session.createQueue("small.queue"))
        producer.setDeliveryMode(1)
        producer.send(session.createTextMessage("x" * 5000))
        with pytest.raises(java.JClass("jakarta.jms.ResourceAllocationException")):
            producer.send(session.createTextMessage("x"))


@pytest.mark.parametrize("version", ["2.40.0", "2.58.0"])
def test_artemis_takes_advisories_policies_and_properties(version):
    with Broker(
        "artemis",
        version=version,
        advisories="all",
        policies={"queue://never.>": {"auto-create-queues": False}},
        properties={'addressSettings."nor.#".autoCreateQueues': False},
        memory_limit=10_000_000,
        fail_when_full=True,
    ) as broker:
        with jms.session(broker.url) as session:
            notifications = session.createConsumer(
                session.createTopic("activemq.notifications"),
                "_AMQ_NotifType = 'CONNECTION_CREATED'",
            )
            advisories = session.createConsumer(session.createTopic("ActiveMQ.Advisory.Connection"))
            jms.send(broker.url, "allowed", "hello")
            assert advisories.receive(jms.PATIENCE_MS).getJMSType() == "Advisory"
            assert notifications.receive(jms.PATIENCE_MS) is not None
        for queue in ("never.made", "nor.this"):
            with pytest.raises(jms.refused(), match="exist"):
                jms.receive(broker.url, queue)


def test_artemis_is_configured_as_its_create_command_leaves_it(tmp_path):
    with Broker("artemis") as broker:
        written = (broker.log.parent / "etc/broker.xml").read_text("utf-8")
    home = _artemis.archive(broker.version)
    command = [java.java_binary(), f"-Dartemis.home={home}", "-cp", home / "lib/artemis-boot.jar"]
    command += ["org.apache.activemq.artemis.boot.Artemis"]
    command += ["create", tmp_path, "--silent", "--user=a", "--password=a", "--allow-anonymous"]
    subprocess.run([*command, "--no-autotune"], check=True, capture_output=True)

    def described(configuration):
        core = ElementTree.fromstring(configuration).find("{*}core")
        acceptor = core.find("{*}acceptors/{*}acceptor").text
        return {option for option in acceptor.split(";") if option.startswith("supp")}, {
            (entry.get("match"), each.tag, (each.text or "").strip(), *sorted(each.items()))
            for section in ("address-settings", "security-settings")
            for entry in core.find(f"{{*}}{section}")
            for each in entry
        }

    assert described(written) == described((tmp_path / "etc/broker.xml").read_text("utf-8"))


def test_the_h2_store_can_be_read_while_the_broker_runs():
    with Broker(store=JDBC(table_prefix="MY_")) as broker, java.database(broker) as database:
        jms.send(broker.url, "stored", "hello")
        rows = database.cursor().execute("SELECT CONTAINER FROM MY_ACTIVEMQ_MSGS").fetchall()
        assert rows == [["queue://stored"]]
