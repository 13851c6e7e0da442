"""Apache's Java client called from Python through JPype. Its arguments are the JVM's."""

import sys
from queue import SimpleQueue

import jpype
import jpype.config

from bench.drivers.job import Tally, serve

AUTO_ACKNOWLEDGE = NON_PERSISTENT = 1


def listen(session, destination, on_message):
    listener = jpype.JProxy("jakarta.jms.MessageListener", {"onMessage": on_message})
    session.createConsumer(destination).setMessageListener(listener)


def replay(job, session):
    result = SimpleQueue()
    tally = Tally(job.count, result.put)

    def on_message(message):
        weight = len(message.getStringProperty("originBrokerName"))
        if get_destination := getattr(message.getDataStructure(), "getDestination", None):
            weight += len(get_destination().getPhysicalName())
        tally.add(weight)

    listen(session, session.createTopic(job.destination), on_message)
    job.start()
    job.stop(result.get())


def drain(job, session):
    total = 0
    job.start()
    receive = session.createConsumer(session.createQueue(job.destination)).receive
    for _ in range(job.count):
        message = receive()
        total += len(message.getText()) + message.getIntProperty("seq")
    job.stop(total)


def sender(job, session):
    """A producer, and a function that sends a numbered message with it."""
    producer = session.createProducer(session.createQueue(job.destination))
    body = jpype.JString(job.body())
    fixed = [tuple(map(jpype.JString, item)) for item in job.fixed_properties().items()]

    def send_one(seq):
        message = session.createTextMessage(body)
        for name, value in fixed:
            message.setStringProperty(name, value)
        message.setIntProperty("seq", seq)
        producer.send(message)

    return producer, send_one


def send(job, session):
    producer, send_one = sender(job, session)
    producer.setDeliveryMode(NON_PERSISTENT)
    job.start()
    for seq in range(job.count):
        send_one(seq)
    session.createTemporaryQueue()  # answered only after every send before it
    job.stop()


def send_many(job, session):
    _, send_one = sender(job, session)
    job.start()
    for batch in job.batches():
        for _ in batch:
            send_one(batch.start)
        session.commit()
    job.stop()


def request(job, session):
    producer = session.createProducer(session.createQueue(job.destination))
    producer.setDeliveryMode(NON_PERSISTENT)
    reply_queue = session.createTemporaryQueue()
    replies, body = session.createConsumer(reply_queue), job.body()
    for number, add in enumerate(job.round_trips()):
        message = session.createTextMessage(body)
        message.setJMSReplyTo(reply_queue)
        message.setJMSCorrelationID(str(number))
        producer.send(message)
        add(len(replies.receive().getText()))


def run(job):
    factory = jpype.JClass("org.apache.activemq.ActiveMQConnectionFactory")(job.url)
    with factory.createConnection() as connection:
        connection.start()
        session = connection.createSession(job.action == "send_many", AUTO_ACKNOWLEDGE)
        globals()[job.action](job, session)


if __name__ == "__main__":
    jpype.config.destroy_jvm = False
    jpype.startJVM(*sys.argv[1:], convertStrings=True)
    serve(run)
