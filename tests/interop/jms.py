"""JMS messages from and to Python values. `amqfast.java` wrappers stand for Java's boxed types."""

import jpype

from amqfast import java as types
from tests.support import java
from tests.support.messages import PATIENCE

BOXES = {
    bool: "Boolean",
    types.Byte: "Byte",
    types.Short: "Short",
    int: "Integer",
    types.Long: "Long",
    types.Float: "Float",
    float: "Double",
    types.Char: "Character",
}
ADDED = "__AMQ_CID", "JMSXDeliveryCount"  # by Artemis, and by the Java client
KINDS = {f"java.lang.{box}": kind for kind, box in BOXES.items()}


def to_java(value):
    if type(value) in BOXES:
        return jpype.JObject(value, java.JClass(f"java.lang.{BOXES[type(value)]}"))
    if isinstance(value, bytes):
        return jpype.JArray(jpype.JByte)(value)
    if isinstance(value, list):
        return java.JClass("java.util.ArrayList")([to_java(item) for item in value])
    if isinstance(value, dict):
        return java.JClass("java.util.HashMap")({key: to_java(value[key]) for key in value})
    return value


def from_java(value):
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, jpype.JArray(jpype.JByte)):
        return bytes(value)
    if isinstance(value, java.JClass("java.util.List")):
        return [from_java(item) for item in value]
    if isinstance(value, java.JClass("java.util.Map")):
        return {key: from_java(value[key]) for key in value}
    # Strings inside a nested map come as the client's own buffers.
    return KINDS.get(value.getClass().getName(), str)(value)


def exactly(value):
    """A form whose equality covers Java's types too."""
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exactly(item) for item in value]
    return type(value), value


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
                    message.setObject(key, to_java(value))
            case list():
                message = session.createStreamMessage()
                for item in body:
                    message.writeObject(to_java(item))
            case types.Serialized():
                data = java.JClass("java.io.ByteArrayInputStream")(body.data)
                message = session.createObjectMessage()
                value = java.JClass("java.io.ObjectInputStream")(data).readObject()
                message.setObject(java.JClass("java.lang.String")(value))
            case None:
                message = session.createMessage()
        for key in properties:
            message.setObjectProperty(key, to_java(properties[key]))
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
            return {key: from_java(message.getObject(key)) for key in message.getMapNames()}
        case "ActiveMQStreamMessage":
            items = []
            try:
                while True:
                    items.append(from_java(message.readObject()))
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
    return {name: from_java(message.getObjectProperty(name)) for name in names}
