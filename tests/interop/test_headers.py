from datetime import UTC, datetime, timedelta

import pytest

import amqfast
from amqfast import Queue, Topic
from tests.support.messages import one

EPOCH = datetime.fromtimestamp(0, UTC)
TEXTS = {"correlation_id": "c😀", "type": "t漢", "group": "gé"}


def as_java_sees(message):
    return {
        "correlation_id": message.getJMSCorrelationID(),
        "type": message.getJMSType(),
        "group": message.getStringProperty("JMSXGroupID"),
        "group_sequence": message.getIntProperty("JMSXGroupSeq"),
        "priority": message.getJMSPriority(),
        "persistent": message.getJMSDeliveryMode() == 2,
        "reply_to": amqfast.as_destination(message.getJMSReplyTo().getQualifiedName()),
        "timestamp": EPOCH + timedelta(milliseconds=int(message.getJMSTimestamp())),
        "expiration": EPOCH + timedelta(milliseconds=int(message.getJMSExpiration())),
    }


@pytest.fixture
def session(broker):
    with amqfast.connect(broker.url) as conn:
        yield conn.session()


@pytest.mark.parametrize("delivery_mode", [1, 2])
def test_from_java_and_forwarded_back(peer, session, name, delivery_mode):
    sent = peer.message("x", {"JMSXGroupID": TEXTS["group"], "JMSXGroupSeq": 3})
    sent.setJMSCorrelationID(TEXTS["correlation_id"])
    sent.setJMSType(TEXTS["type"])
    sent.setJMSReplyTo(peer.session.createTemporaryTopic())
    peer.producer.send(peer.queue(name), sent, delivery_mode, 8, 600_000)
    expected = as_java_sees(sent)

    message = one(session.consumer(name))
    assert {header: getattr(message, header) for header in expected} == expected
    assert (message.id, message.destination) == (sent.getJMSMessageID(), Queue(name))

    new_id = session.producer(f"{name}_back").send(message)
    (echo,) = peer.receive(f"{name}_back")
    assert as_java_sees(echo) == expected
    assert (echo.getJMSMessageID(), echo.getJMSRedelivered()) == (new_id, False)


@pytest.mark.parametrize("reply_to", [Queue("answers"), Topic("answers")])
def test_to_java(peer, session, name, reply_to):
    now = datetime.now(UTC).replace(microsecond=0)
    headers = TEXTS | {
        "group_sequence": 2,
        "priority": 0,
        "persistent": not reply_to.is_topic,
        "reply_to": reply_to,
        "timestamp": now,
        "expiration": now + timedelta(hours=1),
    }
    message_id = session.producer(name).send("x", **headers)
    (message,) = peer.receive(name)
    assert as_java_sees(message) == headers
    assert message.getJMSMessageID() == message_id
    assert message.getJMSDestination().getQueueName() == name


def test_java_sees_only_what_python_had_in_hand_as_redelivered(broker, peer, name):
    with amqfast.connect(broker.url) as conn:
        session = conn.session("client")
        session.producer(name).send_many(["seen", "prefetched"])
        one(session.consumer(name))
    counts = [each.getIntProperty("JMSXDeliveryCount") for each in peer.receive(name, 2)]
    assert counts == [2, 1]
