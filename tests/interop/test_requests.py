from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import java
from tests.support.messages import PATIENCE


@pytest.mark.parametrize("copied", ["getJMSCorrelationID", "getJMSMessageID"])
def test_java_answers(conn, peer, name, copied):
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(conn.session().request, name, "ping", timeout=PATIENCE)
        (request,) = peer.receive(name)
        reply = peer.message(request.getText().upper())
        reply.setJMSCorrelationID(getattr(request, copied)())
        peer.producer.send(request.getJMSReplyTo(), reply)
        assert asked.result().body == "PING"


@pytest.mark.parametrize("correlation_id", [None, "c-1"])
def test_java_asks(conn, peer, name, correlation_id):
    session = conn.session()
    session.consumer(name, listener=lambda request: session.reply(request, request.body.upper()))
    request = peer.message("ping")
    request.setJMSCorrelationID(correlation_id)
    requestor = java.JClass("jakarta.jms.QueueRequestor")(peer.session, peer.queue(name))
    reply = requestor.request(request)
    assert reply.getText() == "PING"
    assert reply.getJMSCorrelationID() == (correlation_id or request.getJMSMessageID())
