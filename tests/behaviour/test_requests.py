from concurrent.futures import ThreadPoolExecutor

import pytest

import amqfast
from tests.support.messages import MARKER, PATIENCE, bodies, left_in, numbers, one, take

pytestmark = pytest.mark.newest


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as pool:
        yield pool


@pytest.fixture
def server(connect, broker):
    return connect(broker).session()


def test_many_in_flight_are_answered_in_any_order(session, server, name, pool):
    replies = pool.map(lambda body: session.request(name, body, timeout=PATIENCE), numbers(8))
    for request in reversed(take(server.consumer(name), 8)):
        assert not request.persistent
        server.reply(request, request.body * 2)
    assert bodies(replies) == [body * 2 for body in numbers(8)]


def test_requests_may_share_a_correlation_id(session, server, name, pool):
    replies = pool.map(lambda _: session.request(name, correlation_id="c"), range(3))
    for number, request in enumerate(take(server.consumer(name), 3)):
        server.reply(request, str(number))
    assert sorted(bodies(replies)) == numbers(3)


def test_a_late_reply_is_dropped(session, server, name, pool):
    consumer = server.consumer(name)
    server.consumer(f"{name}_echo", listener=server.reply)
    session.request(f"{name}_echo")
    with pytest.raises(amqfast.Timeout):
        session.request(name, "first", timeout=0.03)
    second = pool.submit(session.request, name, "second")
    for request in take(consumer, 2):
        server.reply(request, request.body)
    assert second.result().body == "second"


def test_a_request_leaves_a_transacted_session_at_once(conn, server, name):
    server.consumer(name, listener=lambda request: server.reply(request, "answer"))
    assert conn.session(transacted=True).request(name, timeout=PATIENCE).body == "answer"


def test_closing_the_connection_ends_a_request(conn, session, server, name, pool):
    waiting = pool.submit(session.request, name)
    one(server.consumer(name))
    conn.close()
    assert isinstance(waiting.exception(PATIENCE), amqfast.Closed)


@pytest.mark.parametrize("transacted", [False, True])
def test_a_reply_to_someone_who_has_left_is_dropped(connect, broker, conn, name, transacted):
    with connect(broker) as asker:
        asking = asker.session()
        asking.producer(name).send(reply_to=asking.temporary_queue())
    with conn.session(transacted=transacted) as session:
        session.reply(one(session.consumer(name)), "too late")
        if transacted:
            session.commit()
    assert left_in(conn, name) == []


def test_a_transacted_reply_leaves_with_the_commit(conn, session, name):
    replies = session.temporary_queue()
    session.producer(name).send(reply_to=replies)
    transacted = conn.session(transacted=True)
    request = one(transacted.consumer(name))
    transacted.reply(request, "dropped")
    transacted.rollback()
    transacted.reply(request, "kept")
    transacted.commit()
    reply = one(session.consumer(replies))
    assert (reply.body, reply.correlation_id) == ("kept", request.id)


def test_a_reply_reaches_a_temporary_queue_made_a_moment_ago(session, server, name):
    server.consumer(name, listener=lambda request: server.reply(request, request.body))
    producer = session.producer(name)
    for body in numbers(5):
        replies = session.temporary_queue()
        producer.send(body, reply_to=replies, persistent=False)
        assert one(session.consumer(replies)).body == body


@pytest.mark.parametrize("kind", ["temporary_queue", "temporary_topic"])
def test_a_temporary_destination_is_its_connection_s(conn, session, server, kind):
    temporary = getattr(session, kind)()
    session.close()
    with conn.session().consumer(temporary) as consumer:
        server.producer(str(temporary)).send(MARKER)
        assert one(consumer).destination == temporary
    with pytest.raises(amqfast.InvalidDestination, match="only the connection that made"):
        server.consumer(temporary)
    conn.delete(temporary)
    if conn.broker_kind == "classic":  # Artemis makes it anew for the sender
        with pytest.raises(amqfast.InvalidDestination):
            server.producer().send(destination=temporary)
