from datetime import UTC, datetime

import pytest

import amqfast
from amqfast._core.operations import Operation
from amqfast._wire import structures as wire
from tests.core.rig import ARTEMIS, Rig, names
from tests.support.waiting import eventually


def send(producer, **options):
    return Operation(producer.send(producer.outbox.prepare("x", options)))


def send_many(producer, count, **options):
    return Operation(producer.send_many(producer.prepare_batch(["x"] * count, options)))


def sends(commands):
    return [
        (command.message_id.producer_sequence_id, command.redelivery_counter)
        for command in commands
        if isinstance(command, wire.MessageFrame)
    ]


def test_everything_is_restored_in_order_under_the_same_id():
    rig = Rig()
    first = rig.greet()
    rig.answer(first)
    session = rig.run(rig.connection.session())
    queue = rig.run(session.temporary(amqfast.TemporaryQueue))
    rig.run(session.consumer(queue, {}))
    rig.run(session.producer("q"))
    rig.run(rig.run(session.consumer("closed", {})).close())
    rig.cut()
    again = rig.greet()
    assert again.connection_id == first.connection_id
    assert (first.failover_reconnect, again.failover_reconnect) == (False, True)
    rig.answer(again)
    restored = names(rig.written())
    assert restored == ["SessionInfo", "DestinationInfo", "ConsumerInfo", "ProducerInfo"]


def test_sends_and_batches_are_repeated_in_the_order_of_their_ids():
    rig = Rig().connect()
    producer = rig.producer()
    waiting = [send(producer), send_many(producer, 2), send(producer)]
    rig.cut()
    waiting += [send_many(producer, 1), send(producer)]
    repeated = rig.connect().written()
    assert sends(repeated) == [(1, 1), (2, 1), (3, 1), (4, 1), (5, 0), (6, 0)]
    for command in repeated:
        if command.response_required:
            rig.answer(command)
    assert all(operation.result() for operation in waiting)
    assert (rig.connection.stats.sent, rig.connection.stats.repeated) == (6, 4)


def test_a_batch_that_classic_could_not_recognise_is_not_repeated():
    rig = Rig().connect()
    batch = send_many(rig.producer(), 2, persistent=False)
    rig.cut()
    assert isinstance(batch.error, amqfast.OutcomeUnknown)
    assert not sends(rig.connect().written())


def test_an_overtaken_repeat_is_not_taken_for_stored():
    rig = Rig().connect()
    producer = rig.producer()
    parked, _ = send(producer), send(producer)
    rig.answer(rig.written()[1])
    rig.cut()
    rig.answer(rig.connect().written()[-1])
    assert isinstance(parked.error, amqfast.OutcomeUnknown)


def test_a_refusal_by_a_stopping_broker_is_a_lost_link():
    rig = Rig().connect()
    sending = send(rig.producer())
    rig.answer(rig.written()[0], "org.apache.activemq.broker.BrokerStoppedException")
    assert not sending.done
    assert sends(rig.connect().written()) == [(1, 1)]


def test_a_bad_frame_is_final():
    rig = Rig().connect()
    sending = send(rig.producer())
    rig.feed(b"\0\0\0\1\xfe")
    assert rig.engine.state == "failed"
    assert isinstance(sending.error, amqfast.ProtocolError)


def test_a_login_that_is_refused_later_is_final():
    rig = Rig().connect()
    rig.cut()
    rig.answer(rig.greet(), "java.lang.SecurityException")
    assert isinstance(rig.engine.failure, amqfast.AuthenticationError)


def test_a_client_id_that_our_ghost_may_hold_is_tried_again():
    rig = Rig("failover:(tcp://a:1)")
    rig.greet()
    rig.cut()
    rig.answer(rig.greet(), "jakarta.jms.InvalidClientIDException")
    assert rig.connect().engine.state == "connected"


def test_an_artemis_ghost_is_outwaited_only_for_temporaries_and_not_for_ever():
    rig = Rig(broker=ARTEMIS).connect()
    rig.cut()
    login = rig.greet()
    assert login.failover_reconnect
    rig.answer(login)
    rig.run(rig.connection.temporary(amqfast.TemporaryQueue))
    rig.cut()
    while not (login := rig.greet()).failover_reconnect:
        rig.answer(login, "javax.jms.InvalidClientIDException")
    assert 30 < rig.now < 50


def test_the_wire_options_of_the_url_are_offered():
    options = "version=10 tightEncodingEnabled=false cacheSize=200 stackTraceEnabled=true"
    query = "&".join(f"wireFormat.{each}" for each in [*options.split(), "maxFrameSize=5000"])
    rig = Rig(f"tcp://a:1?{query}&wireFormat.cacheEnabled=false").connect()
    expected = {
        "TightEncodingEnabled": False,
        "CacheEnabled": False,
        "CacheSize": 200,
        "StackTraceEnabled": True,
        "MaxFrameSize": 5000,
    }
    assert rig.offer.version == 10
    assert expected.items() <= rig.offer.properties.items()
    producer = rig.producer()
    with pytest.raises(amqfast.MessageTooLarge):
        rig.run(producer.send(producer.outbox.prepare("x" * 5000, {})))


def test_the_login_and_send_options_of_the_url():
    rig = Rig(
        "tcp://a:1?jms.userName=u&jms.password=p&jms.clientID=c&jms.sendTimeout=1500"
        "&jms.useCompression=true&jms.alwaysSyncSend=true"
    )
    login = rig.greet()
    assert (login.user_name, login.password, login.client_id) == ("u", "p", "c")
    rig.answer(login)
    producer = rig.producer()
    assert producer.timeout({}) == 1.5
    assert not send(producer, persistent=False).done
    assert rig.written()[0].compressed


def test_the_window_and_the_close_timeout_of_the_url():
    rig = Rig("tcp://a:1?jms.producerWindowSize=1000&jms.closeTimeout=700").connect()
    producer = rig.producer()
    assert [send(producer, persistent=False).done for _ in range(5)] == [True] * 4 + [False]
    closing = Operation(rig.connection.close())
    rig.wait(0.69)
    assert not closing.done
    rig.wait(0.02)
    assert "4 buffered messages may not have arrived" in str(closing.error)


def test_the_consumer_options_of_the_url():
    kinds = "queuePrefetch=1 topicPrefetch=2 durableTopicPrefetch=3 queueBrowserPrefetch=4"
    rig = Rig(
        "tcp://a:1?jms.clientID=c&jms.dispatchAsync=false&jms.exclusiveConsumer=true"
        "&jms.useRetroactiveConsumer=true&"
        + "&".join(f"jms.prefetchPolicy.{each}" for each in kinds.split())
    ).connect()
    describe = rig.run(rig.connection.session()).describe
    infos = [
        describe("q", {}),
        describe("topic://t", {}),
        describe("topic://t", {"durable": "d"}),
        describe("q", {}, browser=True),
    ]
    assert [info.prefetch_size for info in infos] == [1, 2, 3, 4]
    assert (infos[0].dispatch_async, infos[0].exclusive, infos[1].retroactive) == (
        False,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("broker_id", "url", "kind"),
    [
        ("ID:host-1-2-0:1", "tcp://host:61616", "classic"),
        ("chosen", "tcp://host:61616", "classic"),
        ("chosen", None, "classic"),
        ("cf4edb99", "tcp:///127.0.0.1:61616", "artemis"),
        ("cf4edb99", "127.0.0.1:61616", "artemis"),
    ],
)
def test_the_kind_of_broker(broker_id, url, kind):
    info = wire.BrokerInfo(broker_id=wire.BrokerId(broker_id), broker_url=url)
    assert Rig(broker=info).connect().engine.kind == kind


def test_a_hurried_close_goes_on_only_while_the_broker_confirms():
    rig = Rig().connect()
    producer = rig.producer()
    for _ in range(5):
        send(producer, persistent=False)
    closing = Operation(rig.connection.close(SystemExit()))
    for command in rig.written()[:4]:
        rig.wait(0.5)
        rig.answer(command)
    assert not closing.done
    rig.wait(1.3)
    assert (closing.done, rig.engine.state) == (True, "closed")


def deliver(rig, **options):
    """A consumer that has been sent one message."""
    session = rig.run(rig.connection.session())
    consumer, outbox = rig.run(session.consumer("q", {})), rig.producer().outbox
    frame = outbox.prepare("x", options)
    outbox.number(frame)
    rig.say(
        wire.MessageDispatch(
            consumer_id=consumer.info.consumer_id, destination=frame.destination, message=frame
        )
    )
    return consumer.mailbox


@pytest.mark.parametrize("check", [True, False])
def test_the_expiry_option_of_the_url(check):
    rig = Rig(f"tcp://a:1?jms.consumerExpiryCheckEnabled={check}").connect()
    mailbox = deliver(rig, expiration=datetime(2001, 1, 1, tzinfo=UTC))
    assert (mailbox.take() is None) == check


def test_the_redelivery_options_of_the_url():
    options = ["maximumRedeliveries=1", "initialRedeliveryDelay=3000"]
    rig = Rig("tcp://a:1?" + "&".join(f"jms.redeliveryPolicy.{each}" for each in options)).connect()
    mailbox = deliver(rig)
    mailbox.take().reject(redeliver=True)
    rig.wait(2.9)
    assert mailbox.take() is None
    rig.wait(0.2)
    mailbox.take().reject(redeliver=True)
    assert rig.connection.stats.dead_lettered == 1


def test_options_without_effect_are_logged_once(caplog):
    caplog.set_level("INFO", "amqfast")
    rig = Rig("tcp://a:1?jms.useAsyncSend=true&soTimeout=1")
    rig.wait(1)
    eventually(lambda: "no effect" in caplog.text)
    assert caplog.text.count("no effect: jms.useAsyncSend, soTimeout") == 1
