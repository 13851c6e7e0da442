"""Every OpenWire type from version 9 to 12, with its fields in wire order.

A field is `name: kind`, then any of these words:

    cached     goes through the marshalling cache
    array      a counted run of that kind
    since=N    absent before version N
    until=N    absent after version N
    code=N     present only under that type code
    indexed    a scan notes it, so that a received message can read it without a second pass

A kind is one of `SCALARS`, one of `FAMILIES`, or the name of a type.
"""

from dataclasses import dataclass

# kind: (Cython type, Python type)
SCALARS = {
    "bool": ("bint", "bool"),
    "byte": ("int8_t", "int"),
    "int": ("int", "int"),
    "long": ("int64_t", "int"),
    "string": ("str", "str | None"),
    "bytes": ("bytes", "bytes | None"),
    "map": ("dict", "dict[str, Any] | None"),
    "exception": ("JavaException", "JavaException | None"),
}

# kind: (lowest type code, highest type code, Cython type, Python type)
FAMILIES = {
    "Any": (1, 255, "object", "Structure | Destination"),
    "Destination": (100, 103, "object", "Destination"),
    "TransactionId": (111, 112, "TransactionId", "TransactionId"),
    "Id": (120, 124, "Id", "Id"),
}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    cached: bool = False
    array: bool = False
    indexed: bool = False
    since: int = 0
    until: int = 0
    code: int = 0


@dataclass(frozen=True)
class Type:
    name: str
    base: str
    codes: range
    doc: str
    own_fields: tuple[Field, ...]
    arguments: tuple[str, ...]  # an id's constructor

    @property
    def fields(self) -> tuple[Field, ...]:
        inherited = TYPES[self.base].fields if self.base in TYPES else ()
        return inherited + self.own_fields


TYPES: dict[str, Type] = {}


def _field(line: str) -> Field:
    name, kind, *words = line.replace(":", " ").split()
    options = {key: int(value) if value else True for key, _, value in map(_option, words)}
    return Field(name, kind, **options)


def _option(word: str) -> tuple[str, str, str]:
    return word.partition("=")


def _type(
    name: str, base: str, codes: int | range, doc: str, fields: str = "", arguments: str = ""
) -> None:
    lines = [line for line in fields.replace(";", "\n").splitlines() if line.strip()]
    codes = range(codes, codes + 1) if isinstance(codes, int) else codes
    TYPES[name] = Type(name, base, codes, doc, tuple(map(_field, lines)), tuple(arguments.split()))


# fmt: off
_type("Command", "Structure", range(0), "A structure that travels as a frame of its own.",
      "command_id: int; response_required: bool")

_type("ConnectionId", "Id", 120, "Identifies a connection.", "value: string", "value")
_type("SessionId", "Id", 121, "Identifies a session.",
      "connection_id: string; value: long", "connection_id value")
_type("ConsumerId", "Id", 122, "Identifies a consumer.",
      "connection_id: string; session_id: long; value: long", "connection_id session_id value")
_type("ProducerId", "Id", 123, "Identifies a producer.",
      "connection_id: string; value: long; session_id: long", "connection_id session_id value")
_type("BrokerId", "Id", 124, "Identifies a broker.", "value: string", "value")
_type("MessageId", "Id", 110, "Identifies a message. Equality ignores `broker_sequence_id`.", """
    text_view: string since=10
    producer_id: ProducerId cached
    producer_sequence_id: long
    broker_sequence_id: long
""", "producer_id producer_sequence_id broker_sequence_id text_view")
_type("LocalTransactionId", "TransactionId", 111, "Identifies a local transaction.",
      "value: long; connection_id: ConnectionId cached", "connection_id value")
_type("XATransactionId", "TransactionId", 112, "Identifies a distributed transaction.",
      "format_id: int; global_transaction_id: bytes; branch_qualifier: bytes",
      "format_id global_transaction_id branch_qualifier")

_type("WireFormatInfo", "Structure", 1, "One side's offer of wire settings.",
      "version: int; properties: map")
_type("BrokerInfo", "Command", 2, "Describes a broker.", """
    broker_id: BrokerId cached
    broker_url: string
    peer_broker_infos: BrokerInfo array
    broker_name: string
    slave_broker: bool
    master_broker: bool
    fault_tolerant_configuration: bool
    duplex_connection: bool
    network_connection: bool
    connection_id: long
    broker_upload_url: string
    network_properties: string
""")
_type("ConnectionInfo", "Command", 3, "Opens or describes a connection.", """
    connection_id: ConnectionId cached
    client_id: string
    password: string
    user_name: string
    broker_path: BrokerId array
    broker_master_connector: bool
    manageable: bool
    client_master: bool
    fault_tolerant: bool
    failover_reconnect: bool
    client_ip: string
""")
_type("SessionInfo", "Command", 4, "Opens a session.", "session_id: SessionId cached")
_type("ConsumerInfo", "Command", 5, "Starts or describes a consumer.", """
    consumer_id: ConsumerId cached
    browser: bool
    destination: Destination cached
    prefetch_size: int
    maximum_pending_message_limit: int
    dispatch_async: bool
    selector: string
    client_id: string since=10
    subscription_name: string
    no_local: bool
    exclusive: bool
    retroactive: bool
    priority: byte
    broker_path: BrokerId array
    additional_predicate: Any
    network_subscription: bool
    optimized_acknowledge: bool
    no_range_acks: bool
    network_consumer_path: ConsumerId array
""")
_type("ProducerInfo", "Command", 6, "Starts or describes a producer.", """
    producer_id: ProducerId cached
    destination: Destination cached
    broker_path: BrokerId array
    dispatch_async: bool
    window_size: int
""")
_type("TransactionInfo", "Command", 7, "Begins or ends a transaction.",
      "connection_id: ConnectionId cached; transaction_id: TransactionId cached; type: byte")
_type("DestinationInfo", "Command", 8, "Adds (operation 0) or removes (1) a destination.", """
    connection_id: ConnectionId cached
    destination: Destination cached
    operation_type: byte
    timeout: long
    broker_path: BrokerId array
""")
_type("RemoveSubscriptionInfo", "Command", 9, "Deletes a durable subscription.",
      "connection_id: ConnectionId cached; subscription_name: string; client_id: string")
_type("KeepAliveInfo", "Command", 10, "Shows that an idle link still works.")
_type("ShutdownInfo", "Command", 11, "Announces that the link is about to close.")
_type("RemoveInfo", "Command", 12, "Ends a connection, session, producer or consumer.",
      "object_id: Id cached; last_delivered_sequence_id: long")
_type("ControlCommand", "Command", 14, "An instruction in words.", "command: string")
_type("FlushCommand", "Command", 15, "Asks a transport to flush.")
_type("ConnectionError", "Command", 16, "Reports that an asynchronous command failed.",
      "exception: exception; connection_id: ConnectionId")
_type("ConsumerControl", "Command", 17, "Closes a consumer or changes its prefetch.", """
    destination: Destination
    close: bool
    consumer_id: ConsumerId
    prefetch: int
    flush: bool
    start: bool
    stop: bool
""")
_type("ConnectionControl", "Command", 18, "Steers a connection within a cluster.", """
    close: bool
    exit: bool
    fault_tolerant: bool
    resume: bool
    suspend: bool
    connected_brokers: string
    reconnect_to: string
    rebalance_connection: bool
    token: bytes
""")
_type("ProducerAck", "Command", 19, "Reopens a producer's window.",
      "producer_id: ProducerId; size: int")
_type("MessagePull", "Command", 20, "Asks for one message, at prefetch 0.", """
    consumer_id: ConsumerId cached
    destination: Destination cached
    timeout: long
    correlation_id: string
    message_id: MessageId
""")
_type("MessageFrame", "Command", range(23, 30), "A message of any kind, with every field.", """
    producer_id: ProducerId cached
    destination: Destination cached indexed
    transaction_id: TransactionId cached
    original_destination: Destination cached indexed
    message_id: MessageId indexed
    original_transaction_id: TransactionId cached
    group_id: string indexed
    group_sequence: int indexed
    correlation_id: string indexed
    persistent: bool indexed
    expiration: long indexed
    priority: byte indexed
    reply_to: Destination indexed
    timestamp: long indexed
    type: string indexed
    content: bytes indexed
    marshalled_properties: bytes indexed
    data_structure: Any indexed
    target_consumer_id: ConsumerId cached indexed
    compressed: bool indexed
    redelivery_counter: int indexed
    broker_path: BrokerId array
    arrival: long
    user_id: string indexed
    received_by_df_bridge: bool
    droppable: bool
    cluster: BrokerId array
    broker_in_time: long indexed
    broker_out_time: long
    jmsx_group_first_for_consumer: bool since=10
    remote_blob_url: string code=29
    mime_type: string code=29
    deleted_by_broker: bool code=29
""")
_type("MessageDispatch", "Command", 21, "Delivers a message; without one, ends a pull.", """
    consumer_id: ConsumerId cached
    destination: Destination cached
    message: MessageFrame
    redelivery_counter: int
""")
_type("MessageAck", "Command", 22, "Acknowledges a range of messages.", """
    destination: Destination cached
    transaction_id: TransactionId cached
    consumer_id: ConsumerId cached
    ack_type: byte
    first_message_id: MessageId
    last_message_id: MessageId
    message_count: int
    poison_cause: exception
""")
_type("Response", "Command", 30, "Answers a command.", "correlation_id: int")
_type("ExceptionResponse", "Response", 31, "Refuses a command.", "exception: exception")
_type("DataResponse", "Response", 32, "Answers with a structure.", "data: Any")
_type("DataArrayResponse", "Response", 33, "Answers with structures.", "data: Any array")
_type("IntegerResponse", "Response", 34, "Answers with a number.", "result: int")
_type("DiscoveryEvent", "Structure", 40, "Names a broker that was discovered.",
      "service_name: string; broker_name: string")
_type("SubscriptionInfo", "Structure", 55, "Describes a durable subscription.", """
    client_id: string
    destination: Destination cached
    selector: string
    subscription_name: string
    subscribed_destination: Destination
    no_local: bool since=11
""")
_type("MessageDispatchNotification", "Command", 90, "Tells a standby broker of a dispatch.", """
    consumer_id: ConsumerId cached
    destination: Destination cached
    delivery_sequence_id: long
    message_id: MessageId
""")
_type("NetworkBridgeFilter", "Structure", 91, "Limits how far a bridge forwards.", """
    network_ttl: int until=9
    network_broker_id: BrokerId cached
    message_ttl: int since=10
    consumer_ttl: int since=10
""")
_type("BrokerSubscriptionInfo", "Command", 92, "Lists a broker's durable subscriptions.",
      "broker_id: BrokerId; broker_name: string; subscription_infos: ConsumerInfo array")
# fmt: on

CONCRETE = [type_ for type_ in TYPES.values() if type_.codes]


def code_range(field: Field) -> str:
    """The lowest and highest type code that a field may hold, as two arguments."""
    if field.kind in FAMILIES:
        return "{}, {}".format(*FAMILIES[field.kind][:2])
    codes = TYPES[field.kind].codes
    return f"{codes[0]}, {codes[-1]}"


def cython_type(field: Field) -> str:
    if field.array:
        return "object"
    if field.kind in SCALARS:
        return SCALARS[field.kind][0]
    return FAMILIES[field.kind][2] if field.kind in FAMILIES else field.kind


def python_type(field: Field) -> str:
    if field.kind in SCALARS:
        return SCALARS[field.kind][1]
    name = FAMILIES[field.kind][3] if field.kind in FAMILIES else field.kind
    return f"Sequence[{name}] | None" if field.array else f"{name} | None"
