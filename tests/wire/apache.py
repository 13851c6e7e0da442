"""Our commands as Apache's objects and back, by way of Java's own getters and setters."""

import functools

import jpype

from amqfast import commands, java
from amqfast.destinations import Destination, Queue, TemporaryQueue, TemporaryTopic, Topic
from tests.support.boxing import boxed, unboxed
from tests.support.java import JClass
from tests.wire.samples import SETTINGS, fields_of

KINDS = ["", "Bytes", "Map", "Object", "Stream", "Text", "Blob"]  # by type code, from 23
MESSAGES = [f"ActiveMQ{kind}Message" for kind in KINDS]
DESTINATIONS = {
    Queue: "ActiveMQQueue",
    Topic: "ActiveMQTopic",
    TemporaryQueue: "ActiveMQTempQueue",
    TemporaryTopic: "ActiveMQTempTopic",
}
MISSPELT = {"received_by_df_bridge": "recievedbydfbridge"}


def apache(name):
    return JClass(f"org.apache.activemq.{name if '.' in name else 'command.' + name}")


def wire_format(setting, version=12, traces=True, cache_size=1024):
    """An OpenWireFormat that has negotiated these settings."""
    offer = apache("WireFormatInfo")()
    offer.setVersion(version)
    offer.setTightEncodingEnabled(SETTINGS[setting][0])
    offer.setCacheEnabled(SETTINGS[setting][1])
    offer.setCacheSize(cache_size)
    offer.setMaxFrameSize(2**30)
    offer.setStackTraceEnabled(traces)
    wire = apache("openwire.OpenWireFormat")(version)
    wire.setPreferedWireFormatInfo(offer)
    wire.renegotiateWireFormat(offer)
    return wire


def marshal(wire, command):
    return plain_bytes(wire.marshal(command))


def unmarshal(wire, frame):
    stream = JClass("java.io.ByteArrayInputStream")(frame)
    command = wire.unmarshal(JClass("java.io.DataInputStream")(stream))
    assert stream.available() == 0
    return command


def plain_bytes(sequence):
    return bytes(sequence.getData())[sequence.getOffset() :][: sequence.getLength()]


@functools.cache
def _accessors(java_class):
    methods = java_class.class_.getMethods()
    return {(str(m.getName()).lower(), m.getParameterCount()): m for m in methods}


def _accessor(target, field, prefixes, parameters):
    found = _accessors(type(target))
    stem = MISSPELT.get(field, field.replace("_", ""))
    return next(found[key] for prefix in prefixes if (key := (prefix + stem, parameters)) in found)


def to_java(value, version=12):
    if value is None or isinstance(value, str | int | bytes):
        return value
    if isinstance(value, Destination):
        return apache(DESTINATIONS[type(value)])(value.name)
    if isinstance(value, commands.JavaException):
        error = JClass(value.java_class)(value.message)
        error.setStackTrace([JClass("java.lang.StackTraceElement")(*line) for line in value.stack])
        error.initCause(to_java(value.cause))
        return error
    name, code = type(value).__name__, getattr(value, "kind", 0)
    target = apache(MESSAGES[code - 23] if code else name)()
    for field in fields_of(name, version, code):
        item = getattr(value, field.name)
        if field.kind == "map":
            for key in item or ():
                target.setProperty(key, boxed(item[key]))
            continue
        setter = _accessor(target, field.name, ["set"], 1)
        if field.array and item is not None:
            element = JClass(setter.getParameterTypes()[0].getComponentType())
            item = element[:]([to_java(member, version) for member in item])
        elif name == "MessageFrame" and isinstance(item, bytes):
            item = apache("util.ByteSequence")(item)
        else:
            item = to_java(item, version)
        if item is not None:
            getattr(target, setter.getName())(item)
    return target


def from_java(value, version=12):
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, jpype.JByte[:]):
        return bytes(value)
    if isinstance(value, jpype.JArray):
        return tuple(from_java(member, version) for member in value)
    if isinstance(value, JClass("java.lang.Throwable")):
        stack = tuple(
            (line.getClassName(), line.getMethodName(), line.getFileName(), line.getLineNumber())
            for line in value.getStackTrace()
        )
        cause = from_java(value.getCause())
        return commands.JavaException(value.getClass().getName(), value.getMessage(), stack, cause)
    name = value.getClass().getSimpleName()
    if name == "ByteSequence":
        return plain_bytes(value)
    for kind, java_name in DESTINATIONS.items():
        if name == java_name:
            return kind(value.getPhysicalName())
    code = 23 + MESSAGES.index(name) if name in MESSAGES else 0
    values = {"kind": code} if code else {}
    name = "MessageFrame" if code else name
    for field in fields_of(name, version, code):
        item = getattr(value, _accessor(value, field.name, ["get", "is"], 0).getName())()
        values[field.name] = (
            (unboxed(item) or None) if field.kind == "map" else from_java(item, version)
        )
    return getattr(commands, name)(**values)


def java_message(body, compress=False):
    """A message that Apache's client has filled and made ready to send."""
    kinds = [type(None), bytes, dict, java.Serialized, list, str]
    target = apache(MESSAGES[kinds.index(type(body))])()
    match body:
        case str():
            target.setText(body)
        case bytes():
            target.writeBytes(body)
        case dict():
            for key, value in body.items():
                target.setObject(key, boxed(value))
        case list():
            for value in body:
                target.writeObject(boxed(value))
        case java.Serialized():
            target.setTrustAllPackages(True)
            stream = JClass("java.io.ByteArrayInputStream")(body.data)
            target.setObject(JClass("java.io.ObjectInputStream")(stream).readObject())
    target.onSend()
    if compress:
        target.compress()
    return target


def java_body(source):
    """The body as Apache's client reads it."""
    source.setReadOnlyBody(True)
    match MESSAGES.index(source.getClass().getSimpleName()) + 23:
        case 24:
            data = jpype.JByte[source.getBodyLength()]
            source.readBytes(data)
            return bytes(data)
        case 25:
            return {key: unboxed(source.getObject(key)) for key in source.getMapNames()}
        case 26:
            source.setTrustAllPackages(True)
            return serialized(source.getObject())
        case 27:
            items = []
            try:
                while True:
                    items.append(unboxed(source.readObject()))
            except JClass("jakarta.jms.MessageEOFException"):
                return items
        case 28:
            return source.getText()
    return None


def serialized(value):
    stream = JClass("java.io.ByteArrayOutputStream")()
    objects = JClass("java.io.ObjectOutputStream")(stream)
    objects.writeObject(value)
    objects.close()
    return java.Serialized(bytes(stream.toByteArray()))
