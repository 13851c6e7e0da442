import pytest

import amqfast
from amqfast import RedeliveryPolicy
from tests.support.messages import AT_ONCE, bodies, dead_letter, left_in, numbers, one, take

pytestmark = pytest.mark.newest


@pytest.fixture
def transacted(conn):
    return conn.session(transacted=True)


def test_sends_count_only_when_committed(conn, transacted, name):
    producer = transacted.producer(name)
    transacted.commit()
    transacted.rollback()
    producer.send("rolled back")
    transacted.rollback()
    producer.send("one")
    producer.send_many(["two"])
    assert left_in(conn, name) == []
    transacted.commit()
    producer.send("never committed")
    transacted.close()
    assert bodies(left_in(conn, name)) == ["one", "two"]


def test_a_move_is_atomic(conn, session, transacted, name):
    session.producer(name).send_many(numbers(3))
    consumer = transacted.consumer(name, redelivery=AT_ONCE)
    producer = transacted.producer(f"{name}_to")
    producer.send_many(take(consumer, 2))
    transacted.rollback()
    again = take(consumer, 2)
    assert [(each.body, each.delivery_count) for each in again] == [("0", 2), ("1", 2)]
    producer.send_many(again)
    transacted.commit()
    producer.send(one(consumer))
    transacted.close()
    assert bodies(left_in(conn, f"{name}_to")) == ["0", "1"]
    assert [(each.body, each.redelivered) for each in left_in(conn, name)] == [("2", True)]


@pytest.mark.parametrize(("ending", "left"), [("commit", ["1"]), ("rollback", ["0", "1"])])
def test_a_closed_consumer_s_messages_stay_in_the_transaction(
    conn, session, transacted, name, ending, left
):
    session.producer(name).send_many(numbers(2))
    with transacted.consumer(name) as consumer:
        one(consumer)
    getattr(transacted, ending)()
    assert bodies(left_in(conn, name)) == left


def test_rollbacks_end_in_the_dead_letter_queue(conn, session, transacted, name):
    message_id = session.producer(name).send("x")
    consumer = transacted.consumer(name, redelivery=RedeliveryPolicy(1, delay=0))
    for _ in range(2):
        one(consumer)
        transacted.rollback()
    assert "rolled back" in dead_letter(conn, message_id).properties["dlqDeliveryFailureCause"]


def test_sessions_have_transactions_of_their_own(conn, transacted, name):
    other = conn.session(transacted=True)
    transacted.producer(name).send("dropped")
    other.producer(name).send("kept")
    conn.session().producer(name).send("plain")
    transacted.rollback()
    other.commit()
    assert bodies(left_in(conn, name)) == ["plain", "kept"]


def test_a_batch_sent_in_part_cannot_be_committed(connect, broker, name):
    conn = connect(f"{broker.url}?wireFormat.maxFrameSize=100000")
    session = conn.session(transacted=True)
    with pytest.raises(amqfast.MessageTooLarge):
        session.producer(name).send_many(["small", bytes(100_000)])
    with pytest.raises(amqfast.TransactionRolledBack, match="in part"):
        session.commit()
    assert left_in(conn, name) == []
