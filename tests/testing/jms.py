"""Small errands for Apache's Java client."""

from contextlib import contextmanager

from tests.support import java

PATIENCE_MS = 20_000


@contextmanager
def session(url, *login):
    with java.connect(url, *login) as connection:
        yield connection.createSession(False, 1)


def send(url, queue, text, *login):
    with session(url, *login) as opened:
        opened.createProducer(opened.createQueue(queue)).send(opened.createTextMessage(text))


def receive(url, queue, *login):
    with session(url, *login) as opened:
        return opened.createConsumer(opened.createQueue(queue)).receive(PATIENCE_MS).getText()


def refused():
    return java.JClass("jakarta.jms.JMSException")
