from amqfast._wire import structures as wire
from tests.core.rig import Rig


def test_repeats_of_the_last_65536_finished_messages_are_dropped():
    rig = Rig().connect()
    consumer = rig.run(rig.run(rig.connection.session()).consumer("q", {}))
    frame = rig.producer().outbox.prepare("x", {})
    frame.producer_id = wire.ProducerId("ID:sender", 1, 1)
    dispatch = wire.MessageDispatch(
        consumer_id=consumer.info.consumer_id, destination=frame.destination, message=frame
    )

    def is_handed_out(number):
        frame.message_id = wire.MessageId(frame.producer_id, number)
        rig.say(dispatch)
        return consumer.mailbox.take() is not None

    assert all(is_handed_out(number) for number in range(1, 70_001))
    assert consumer.mailbox.take() is None
    rig.cut()
    rig.connect()
    oldest = 70_001 - 65_536
    assert not any(is_handed_out(number) for number in range(oldest, 70_001))
    assert all(is_handed_out(number) for number in [oldest - 1, *range(70_001, 71_000)])
