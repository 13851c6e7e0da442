"""JMS messages from and to Python values."""

import jpype

from amqfast import java as types
from tests.support import java
from tests.support.boxing import boxed, unboxed
from tests.support.messages import PATIENCE

ADDED = "__AMQ_CID", "JMSXDeliveryCount"  # by Artemis, and by the Java client


class Peer:
    def __init__(self, connection):
        self.session = connection.createSession(False, 1)
        self.producer = self.session.createProducer(None)

    def queue(self, name):
        return self.session.createQueue(name)

    def message(self, body, properties=()):
        session = self.session
        match body:
            case str():
                message = session.createTextMessage(body)
            case bytes():
                message = session.createBytesMessage()
                message.writeBytes(body)
            case dict():
                message = session.createMapMessage()
                for key, value in body.items():
                    message.setObject(key, boxed(value))
            case list():
                message = session.createStreamMessage()
                for item in body:
                    message.writeObject(boxed(item))
            case types.Serialized():
                data = java.JClass("java.io.ByteArrayInputStream")(body.data)
                message = session.createObjectMessage()
                value = java.JClass("java.io.ObjectInputStream")(data).readObject()
                message.setObject(java.JClass("java.lang.String")(value))
            case None:
                message = session.createMessage()
        for key in properties:
            message.setObjectProperty(key, boxed(properties[key]))
        return message

    def receive(self, name, count=1):
        consumer = self.session.createConsumer(self.queue(name))
        messages = [consumer.receive(PATIENCE * 1000) for _ in range(count)]
        consumer.close()
        assert all(message is not None for message in messages)
        return messages


def body_of(message):
    match message.getClass().getSimpleName():
        case "ActiveMQTextMessage":
            return message.getText()
        case "ActiveMQBytesMessage":
            data = jpype.JArray(jpype.JByte)(int(message.getBodyLength()))
            message.readBytes(data)
            return bytes(data)
        case "ActiveMQMapMessage":
            return {key: unboxed(message.getObject(key)) for key in message.getMapNames()}
        case "ActiveMQStreamMessage":
            items = []
            try:
                while True:
                    items.append(unboxed(message.readObject()))
            except java.JClass("jakarta.jms.MessageEOFException"):
                return items
        case "ActiveMQObjectMessage":
            data = java.JClass("java.io.ByteArrayOutputStream")()
            with java.JClass("java.io.ObjectOutputStream")(data) as stream:
                stream.writeObject(message.getObject())
                stream.reset()  # as the client does
            return types.Serialized(bytes(data.toByteArray()))
        case kind:
            assert kind == "ActiveMQMessage"
            return None


def properties_of(message):
    names = [name for name in message.getPropertyNames() if name not in ADDED]
    return {name: unboxed(message.getObjectProperty(name)) for name in names}
