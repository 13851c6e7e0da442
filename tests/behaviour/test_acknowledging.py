import pytest

import amqfast
from amqfast import Topic
from tests.support.messages import AT_ONCE, bodies, left_in, numbers, one, take

pytestmark = pytest.mark.newest


def counts(messages):
    return [(message.body, message.delivery_count) for message in messages]


@pytest.fixture
def five(conn, name):
    conn.session().producer(name).send_many(numbers(5))
    return name


def test_auto_acknowledges_on_a_clean_close_and_marks_nothing_unseen(conn, session, five):
    with session.consumer(five) as consumer:
        take(consumer, 2)
    assert counts(left_in(conn, five)) == [("2", 1), ("3", 1), ("4", 1)]


@pytest.mark.parametrize("scope", ["consumer", "session", "connection"])
def test_an_exception_never_loses_the_message_in_hand(connect, broker, conn, session, five, scope):
    consumer = session.consumer(five)

    def work():
        with {"consumer": consumer, "session": session, "connection": conn}[scope]:
            for message in consumer:
                if message.body == "2":
                    raise KeyError

    with pytest.raises(KeyError):
        work()
    left = left_in(connect(broker), five)
    assert counts(left) == [("2", 2), ("3", 1), ("4", 1)]
    assert [message.redelivered for message in left] == [True, False, False]


def test_a_client_ack_covers_what_the_session_handed_out_before(conn, five):
    session = conn.session("client")
    session.producer(f"{five}_b").send_many(["b", "c"])
    first, second = session.consumer(five), session.consumer(f"{five}_b")
    one(first)
    one(second)
    middle = one(first)
    one(second)
    one(first)
    middle.ack()
    middle.ack()
    session.close()
    assert counts(left_in(conn, five)) == [("2", 2), ("3", 1), ("4", 1)]
    assert counts(left_in(conn, f"{five}_b")) == [("c", 2)]


def test_an_individual_ack_covers_one(conn, five):
    with conn.session("individual").consumer(five) as consumer:
        messages = take(consumer, 4)
        messages[3].ack()
        messages[1].ack()
    assert bodies(left_in(conn, five)) == ["0", "2", "4"]
    messages[1].ack()
    with pytest.raises(amqfast.Closed, match="taken the message back"):
        messages[0].ack()


def test_recover_repeats_what_is_unacknowledged(conn, five):
    session = conn.session("client")
    consumer = session.consumer(five, redelivery=AT_ONCE)
    first = take(consumer, 3)
    first[0].ack()
    session.recover()
    again = take(consumer, 4)
    assert counts(again) == [("1", 2), ("2", 2), ("3", 1), ("4", 1)]
    assert counts(first) == [("0", 1), ("1", 1), ("2", 1)]
    again[1].ack()
    consumer.close()
    assert bodies(left_in(conn, five)) == ["3", "4"]


@pytest.mark.parametrize("mode", ["client", "individual", "transacted"])
@pytest.mark.parametrize("prefetch", [0, 1, 7])
def test_held_messages_do_not_use_up_the_prefetch(conn, name, mode, prefetch):
    conn.session().producer(name).send_many(numbers(32))
    session = conn.session(transacted=True) if mode == "transacted" else conn.session(mode)
    consumer = session.consumer(name, prefetch=prefetch)
    for start in 0, 16:
        messages = take(consumer, 16)
        assert bodies(messages) == numbers(start, start + 16)
        for message in reversed(messages):
            message.ack()
        if mode == "transacted":
            session.commit()
    session.close()
    assert left_in(conn, name) == []


@pytest.mark.parametrize("mode", ["auto", "client"])
def test_a_backlog_of_many_pages_never_stalls(conn, name, mode):
    session = conn.session(mode)
    session.producer(name).send_many(numbers(1500), persistent=False)
    with session.consumer(name) as consumer:
        messages = take(consumer, 1500)
        messages[-1].ack()
    assert bodies(messages) == numbers(1500)
    assert left_in(conn, name) == []


@pytest.mark.parametrize("transacted", [False, True])
def test_a_composite_consumer_acknowledges_in_each_member(conn, session, name, transacted):
    members = f"{name}.a", f"{name}.b"
    for member in members:
        session.producer(member).send_many(numbers(4))
    with conn.session(transacted=transacted) as reading:
        take(reading.consumer(",".join(members)), 8)
        if transacted:
            reading.commit()
    assert [left_in(conn, member) for member in members] == [[], []]


def test_one_id_in_two_queues_is_two_deliveries(conn, session, name):
    both = f"{name}.a,{name}.b"
    session.producer(both).send_many(numbers(4))
    with session.consumer(both) as consumer:
        assert sorted(bodies(take(consumer, 8))) == sorted(numbers(4) * 2)
    assert [left_in(conn, member) for member in both.split(",")] == [[], []]


@pytest.mark.only("classic")
def test_deleting_topics_does_not_starve_a_wildcard_subscriber(conn, session, name):
    consumer = session.consumer(Topic(f"ActiveMQ.Advisory.Producer.Queue.{name}.>"), prefetch=6)
    for number in range(8):
        doomed = f"{name}.{number}"
        session.producer(doomed)
        session.producer(f"{name}.stays").close()
        conn.delete(doomed)  # its advisory topic goes with it
        assert one(consumer).destination.name.endswith(doomed)
        take(consumer, 2)
