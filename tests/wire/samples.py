"""Example commands, and a link to pass them through. The fuzzers and benchmarks use these too."""

import itertools

from amqfast import commands, java
from amqfast._wire.bodies import encode_properties, set_body
from amqfast._wire.codec import Decoder, Encoder
from amqfast.destinations import Queue, TemporaryQueue, TemporaryTopic, Topic
from codegen.table import CONCRETE, TYPES

SETTINGS = {
    "loose": (False, False),
    "loose-cached": (False, True),
    "tight": (True, False),
    "tight-cached": (True, True),
}
CONSUMER = commands.ConsumerId("ID:watcher-40001-1700000000000-1:1", 1, 7)
PRODUCER = commands.ProducerId("ID:sender-40002-1700000000000-1:1", 2, 3)
VALUES = {
    "null": None,
    "boolean": True,
    "byte": java.Byte(-128),
    "short": java.Short(-32768),
    "int": -(2**31),
    "long": 2**63 - 1,
    "small_long": java.Long(3),
    "float": java.Float(0.1),
    "double": 0.1,
    "char": java.Char("€"),
    "string": "a\0é€😀",
    "bytes": b"\0\xff",
}


def configure(half, setting="tight-cached", *, version=12, cache_size=1024, traces=True, limit=0):
    half.configure(version, *SETTINGS[setting], cache_size, traces, limit)
    return half


def drain(encoder):
    return b"".join(iter(encoder.take, None))


def framed(payload):
    return len(payload).to_bytes(4, "big") + payload


class Link:
    """An encoder and a decoder that agree."""

    def __init__(self, setting="tight-cached", **options):
        self.encoder = configure(Encoder(), setting, **options)
        self.decoder = configure(Decoder(), setting, **options)
        self.decoder.producer_acks = True

    def encode(self, *sent):
        for command in sent:
            self.encoder.encode(command)
        return drain(self.encoder)

    def decode(self, data):
        self.decoder.feed(data)
        return list(iter(self.decoder.next_command, None))

    def carry(self, command):
        (received,) = self.decode(self.encode(command))
        return received

    def deliver(self, body=None, properties=None, **fields):
        return self.carry(dispatch(message(body, properties, **fields)))


def message(body=None, properties=None, *, compress=False, sequence=1, **fields):
    frame = commands.MessageFrame(
        producer_id=PRODUCER,
        destination=Queue("orders"),
        message_id=commands.MessageId(PRODUCER, sequence),
        marshalled_properties=encode_properties(properties),
    )
    set_body(frame, body, compress)
    for name, value in fields.items():
        setattr(frame, name, value)
    return frame


def dispatch(frame, redeliveries=0):
    return commands.MessageDispatch(
        consumer_id=CONSUMER,
        destination=frame.destination,
        message=frame,
        redelivery_counter=redeliveries,
    )


def fields_of(name, version=12, code=0):
    return [
        field
        for field in TYPES[name].fields
        if field.since <= version <= (field.until or version) and field.code in (0, code)
    ]


class _Filler:
    """Gives each field a value of its own, so that two swapped fields show."""

    def __init__(self, version):
        self.version = version
        self.numbers = itertools.count(1)

    def structure(self, name, code=0, wanted=lambda position: True, depth=0):
        values = {"kind": code or 28} if name == "MessageFrame" else {}
        for position, field in enumerate(fields_of(name, self.version, code), 1):
            recursive = depth > 1 and field.kind in ("Any", "BrokerInfo")
            needed = (name, field.name) == ("MessageDispatch", "consumer_id")
            if needed or (wanted(position) and not recursive):
                values[field.name] = self.field(field, depth + 1)
        return getattr(commands, name)(**values)

    def field(self, field, depth):
        if field.name == "additional_predicate":
            return self.structure("NetworkBridgeFilter")
        if field.array:
            return (self.value(field.kind, depth), self.value(field.kind, depth))
        return self.value(field.kind, depth)

    def value(self, kind, depth):
        n = next(self.numbers)
        match kind:
            case "bool":
                return True
            case "byte":
                return n % 9 + 1
            case "int":
                return n * 65537
            case "long":
                return (n, n + 0xFFFF, 0xFFFFFFFF - n, n << 32, -n)[n % 5]
            case "string":
                return f"text-{n}" + ("", "é", "\0€😀")[n % 3]
            case "bytes":
                return b"\0\xff%d" % n
            case "map":
                return {"MaxFrameSize": java.Long(n)}
            case "exception":
                cause = commands.JavaException("java.io.IOException", f"cause {n}")
                stack = (("a.B", "run", "B.java", n), ("a.C", "call", None, -2))
                return commands.JavaException("java.lang.SecurityException", "é", stack, cause)
            case "Destination":
                return (Queue, Topic, TemporaryQueue, TemporaryTopic)[n % 4](f"ID:place-1:{n}")
            case "TransactionId":
                kind = ("LocalTransactionId", "XATransactionId")[n % 2]
            case "Id":
                kind = ("ConnectionId", "SessionId", "ConsumerId", "ProducerId")[n % 4]
            case "Any":
                kind = ("ConsumerInfo", "MessageFrame", "RemoveInfo")[n % 3]
        return self.structure(kind, depth=depth)


def every_command(version=12):
    """Each type, with all its fields set, and with sets of them that tell any two apart."""
    filler = _Filler(version)
    for type_ in CONCRETE:
        if type_.name == "BrokerSubscriptionInfo" and version < 12:
            continue
        for code in type_.codes:
            yield filler.structure(type_.name, code)
            if not type_.arguments:
                for bit in range(len(type_.fields).bit_length()):
                    yield filler.structure(type_.name, code, lambda n, bit=bit: n >> bit & 1)


def advisories(count):
    """Dispatches in the mix of a busy broker: 40% about messages, 30% about consumers."""
    broker = commands.ProducerId("ID:broker-40000-1700000000000-1:1", 0, 0)
    origin = {
        "originBrokerName": "localhost",
        "originBrokerURL": "tcp://localhost:61616",
        "originBrokerId": "ID:broker-40000-1700000000000-0:1",
    }
    for n in range(count):
        queue = Queue(f"orders.region{n // 10 % 20}")
        connection = commands.ConnectionId(f"ID:client-40003-1700000000000-1:{n // 10}")
        consumer = commands.ConsumerId(connection.value, 1, n % 2)
        match n % 10:
            case 0 | 1 | 2 | 3:
                topic = "MessageConsumed"
                about = message(None, {"region": "eu", "n": n}, sequence=n, destination=queue)
            case 4 | 5:
                topic = "Consumer"
                about = commands.ConsumerInfo(consumer_id=consumer, destination=queue)
            case 6:
                topic, about = "Consumer", commands.RemoveInfo(object_id=consumer)
            case 7:
                producer = commands.ProducerId(connection.value, 1, 1)
                topic = "Producer"
                about = commands.ProducerInfo(producer_id=producer, destination=queue)
            case 8:
                topic = "Connection"
                about = commands.ConnectionInfo(connection_id=connection, client_id=f"app-{n}")
            case _:
                topic = "Queue"
                about = commands.DestinationInfo(connection_id=connection, destination=queue)
        yield dispatch(
            message(
                None,
                {**origin, "consumerCount": n % 5},
                producer_id=broker,
                message_id=commands.MessageId(broker, n, n),
                destination=Topic(f"ActiveMQ.Advisory.{topic}.Queue.{queue.name}"),
                type="Advisory",
                data_structure=about,
                broker_in_time=1700000000000 + n,
                broker_out_time=1700000000000 + n,
            )
        )
