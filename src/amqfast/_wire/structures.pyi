# Written by `python -m codegen.stub` from codegen/table.py.
# ruff: noqa: E501
# fmt: off
from collections.abc import Sequence
from typing import Any, ClassVar, Final, Never, Self

from typing_extensions import disjoint_base

from amqfast.destinations import Destination

@disjoint_base
class Structure:
    fields: ClassVar[tuple[str, ...]]
    def __init__(self, *args: Never, **fields: Any) -> None: ...

class Id(Structure):
    def __hash__(self) -> int: ...

class TransactionId(Id): ...

@disjoint_base
class JavaException(Structure):
    java_class: str | None
    message: str | None
    stack: tuple[tuple[str | None, str | None, str | None, int], ...]
    cause: JavaException | None
    def __init__(
        self,
        java_class: str | None = ...,
        message: str | None = ...,
        stack: tuple[tuple[str | None, str | None, str | None, int], ...] = ...,
        cause: JavaException | None = ...,
    ) -> None: ...

@disjoint_base
class Command(Structure):
    command_id: int
    response_required: bool
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
    ) -> Self: ...

@disjoint_base
class ConnectionId(Id):
    __match_args__: Final = ("value",)
    @property
    def value(self) -> str | None: ...
    def __init__(
        self,
        value: str | None = ...,
    ) -> None: ...
    def __new__(
        cls,
        value: str | None = ...,
    ) -> Self: ...

@disjoint_base
class SessionId(Id):
    __match_args__: Final = ("connection_id", "value")
    @property
    def connection_id(self) -> str | None: ...
    @property
    def value(self) -> int: ...
    def __init__(
        self,
        connection_id: str | None = ...,
        value: int = ...,
    ) -> None: ...
    def __new__(
        cls,
        connection_id: str | None = ...,
        value: int = ...,
    ) -> Self: ...

@disjoint_base
class ConsumerId(Id):
    __match_args__: Final = ("connection_id", "session_id", "value")
    @property
    def connection_id(self) -> str | None: ...
    @property
    def session_id(self) -> int: ...
    @property
    def value(self) -> int: ...
    def __init__(
        self,
        connection_id: str | None = ...,
        session_id: int = ...,
        value: int = ...,
    ) -> None: ...
    def __new__(
        cls,
        connection_id: str | None = ...,
        session_id: int = ...,
        value: int = ...,
    ) -> Self: ...

@disjoint_base
class ProducerId(Id):
    __match_args__: Final = ("connection_id", "session_id", "value")
    @property
    def connection_id(self) -> str | None: ...
    @property
    def value(self) -> int: ...
    @property
    def session_id(self) -> int: ...
    def __init__(
        self,
        connection_id: str | None = ...,
        session_id: int = ...,
        value: int = ...,
    ) -> None: ...
    def __new__(
        cls,
        connection_id: str | None = ...,
        session_id: int = ...,
        value: int = ...,
    ) -> Self: ...

@disjoint_base
class BrokerId(Id):
    __match_args__: Final = ("value",)
    @property
    def value(self) -> str | None: ...
    def __init__(
        self,
        value: str | None = ...,
    ) -> None: ...
    def __new__(
        cls,
        value: str | None = ...,
    ) -> Self: ...

@disjoint_base
class MessageId(Id):
    __match_args__: Final = ("producer_id", "producer_sequence_id", "broker_sequence_id", "text_view")
    @property
    def text_view(self) -> str | None: ...
    @property
    def producer_id(self) -> ProducerId | None: ...
    @property
    def producer_sequence_id(self) -> int: ...
    @property
    def broker_sequence_id(self) -> int: ...
    def __init__(
        self,
        producer_id: ProducerId | None = ...,
        producer_sequence_id: int = ...,
        broker_sequence_id: int = ...,
        text_view: str | None = ...,
    ) -> None: ...
    def __new__(
        cls,
        producer_id: ProducerId | None = ...,
        producer_sequence_id: int = ...,
        broker_sequence_id: int = ...,
        text_view: str | None = ...,
    ) -> Self: ...

@disjoint_base
class LocalTransactionId(TransactionId):
    __match_args__: Final = ("connection_id", "value")
    @property
    def value(self) -> int: ...
    @property
    def connection_id(self) -> ConnectionId | None: ...
    def __init__(
        self,
        connection_id: ConnectionId | None = ...,
        value: int = ...,
    ) -> None: ...
    def __new__(
        cls,
        connection_id: ConnectionId | None = ...,
        value: int = ...,
    ) -> Self: ...

@disjoint_base
class XATransactionId(TransactionId):
    __match_args__: Final = ("format_id", "global_transaction_id", "branch_qualifier")
    @property
    def format_id(self) -> int: ...
    @property
    def global_transaction_id(self) -> bytes | None: ...
    @property
    def branch_qualifier(self) -> bytes | None: ...
    def __init__(
        self,
        format_id: int = ...,
        global_transaction_id: bytes | None = ...,
        branch_qualifier: bytes | None = ...,
    ) -> None: ...
    def __new__(
        cls,
        format_id: int = ...,
        global_transaction_id: bytes | None = ...,
        branch_qualifier: bytes | None = ...,
    ) -> Self: ...

@disjoint_base
class WireFormatInfo(Structure):
    version: int
    properties: dict[str, Any] | None
    def __new__(
        cls,
        *,
        version: int = ...,
        properties: dict[str, Any] | None = ...,
    ) -> Self: ...

@disjoint_base
class BrokerInfo(Command):
    broker_id: BrokerId | None
    broker_url: str | None
    peer_broker_infos: Sequence[BrokerInfo] | None
    broker_name: str | None
    slave_broker: bool
    master_broker: bool
    fault_tolerant_configuration: bool
    duplex_connection: bool
    network_connection: bool
    connection_id: int
    broker_upload_url: str | None
    network_properties: str | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        broker_id: BrokerId | None = ...,
        broker_url: str | None = ...,
        peer_broker_infos: Sequence[BrokerInfo] | None = ...,
        broker_name: str | None = ...,
        slave_broker: bool = ...,
        master_broker: bool = ...,
        fault_tolerant_configuration: bool = ...,
        duplex_connection: bool = ...,
        network_connection: bool = ...,
        connection_id: int = ...,
        broker_upload_url: str | None = ...,
        network_properties: str | None = ...,
    ) -> Self: ...

@disjoint_base
class ConnectionInfo(Command):
    connection_id: ConnectionId | None
    client_id: str | None
    password: str | None
    user_name: str | None
    broker_path: Sequence[BrokerId] | None
    broker_master_connector: bool
    manageable: bool
    client_master: bool
    fault_tolerant: bool
    failover_reconnect: bool
    client_ip: str | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        connection_id: ConnectionId | None = ...,
        client_id: str | None = ...,
        password: str | None = ...,
        user_name: str | None = ...,
        broker_path: Sequence[BrokerId] | None = ...,
        broker_master_connector: bool = ...,
        manageable: bool = ...,
        client_master: bool = ...,
        fault_tolerant: bool = ...,
        failover_reconnect: bool = ...,
        client_ip: str | None = ...,
    ) -> Self: ...

@disjoint_base
class SessionInfo(Command):
    session_id: SessionId | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        session_id: SessionId | None = ...,
    ) -> Self: ...

@disjoint_base
class ConsumerInfo(Command):
    consumer_id: ConsumerId | None
    browser: bool
    destination: Destination | None
    prefetch_size: int
    maximum_pending_message_limit: int
    dispatch_async: bool
    selector: str | None
    client_id: str | None
    subscription_name: str | None
    no_local: bool
    exclusive: bool
    retroactive: bool
    priority: int
    broker_path: Sequence[BrokerId] | None
    additional_predicate: Structure | Destination | None
    network_subscription: bool
    optimized_acknowledge: bool
    no_range_acks: bool
    network_consumer_path: Sequence[ConsumerId] | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        consumer_id: ConsumerId | None = ...,
        browser: bool = ...,
        destination: Destination | None = ...,
        prefetch_size: int = ...,
        maximum_pending_message_limit: int = ...,
        dispatch_async: bool = ...,
        selector: str | None = ...,
        client_id: str | None = ...,
        subscription_name: str | None = ...,
        no_local: bool = ...,
        exclusive: bool = ...,
        retroactive: bool = ...,
        priority: int = ...,
        broker_path: Sequence[BrokerId] | None = ...,
        additional_predicate: Structure | Destination | None = ...,
        network_subscription: bool = ...,
        optimized_acknowledge: bool = ...,
        no_range_acks: bool = ...,
        network_consumer_path: Sequence[ConsumerId] | None = ...,
    ) -> Self: ...

@disjoint_base
class ProducerInfo(Command):
    producer_id: ProducerId | None
    destination: Destination | None
    broker_path: Sequence[BrokerId] | None
    dispatch_async: bool
    window_size: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        producer_id: ProducerId | None = ...,
        destination: Destination | None = ...,
        broker_path: Sequence[BrokerId] | None = ...,
        dispatch_async: bool = ...,
        window_size: int = ...,
    ) -> Self: ...

@disjoint_base
class TransactionInfo(Command):
    connection_id: ConnectionId | None
    transaction_id: TransactionId | None
    type: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        connection_id: ConnectionId | None = ...,
        transaction_id: TransactionId | None = ...,
        type: int = ...,
    ) -> Self: ...

@disjoint_base
class DestinationInfo(Command):
    connection_id: ConnectionId | None
    destination: Destination | None
    operation_type: int
    timeout: int
    broker_path: Sequence[BrokerId] | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        connection_id: ConnectionId | None = ...,
        destination: Destination | None = ...,
        operation_type: int = ...,
        timeout: int = ...,
        broker_path: Sequence[BrokerId] | None = ...,
    ) -> Self: ...

@disjoint_base
class RemoveSubscriptionInfo(Command):
    connection_id: ConnectionId | None
    subscription_name: str | None
    client_id: str | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        connection_id: ConnectionId | None = ...,
        subscription_name: str | None = ...,
        client_id: str | None = ...,
    ) -> Self: ...

class KeepAliveInfo(Command):
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
    ) -> Self: ...

class ShutdownInfo(Command):
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
    ) -> Self: ...

@disjoint_base
class RemoveInfo(Command):
    object_id: Id | None
    last_delivered_sequence_id: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        object_id: Id | None = ...,
        last_delivered_sequence_id: int = ...,
    ) -> Self: ...

@disjoint_base
class ControlCommand(Command):
    command: str | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        command: str | None = ...,
    ) -> Self: ...

class FlushCommand(Command):
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
    ) -> Self: ...

@disjoint_base
class ConnectionError(Command):
    exception: JavaException | None
    connection_id: ConnectionId | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        exception: JavaException | None = ...,
        connection_id: ConnectionId | None = ...,
    ) -> Self: ...

@disjoint_base
class ConsumerControl(Command):
    destination: Destination | None
    close: bool
    consumer_id: ConsumerId | None
    prefetch: int
    flush: bool
    start: bool
    stop: bool
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        destination: Destination | None = ...,
        close: bool = ...,
        consumer_id: ConsumerId | None = ...,
        prefetch: int = ...,
        flush: bool = ...,
        start: bool = ...,
        stop: bool = ...,
    ) -> Self: ...

@disjoint_base
class ConnectionControl(Command):
    close: bool
    exit: bool
    fault_tolerant: bool
    resume: bool
    suspend: bool
    connected_brokers: str | None
    reconnect_to: str | None
    rebalance_connection: bool
    token: bytes | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        close: bool = ...,
        exit: bool = ...,
        fault_tolerant: bool = ...,
        resume: bool = ...,
        suspend: bool = ...,
        connected_brokers: str | None = ...,
        reconnect_to: str | None = ...,
        rebalance_connection: bool = ...,
        token: bytes | None = ...,
    ) -> Self: ...

@disjoint_base
class ProducerAck(Command):
    producer_id: ProducerId | None
    size: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        producer_id: ProducerId | None = ...,
        size: int = ...,
    ) -> Self: ...

@disjoint_base
class MessagePull(Command):
    consumer_id: ConsumerId | None
    destination: Destination | None
    timeout: int
    correlation_id: str | None
    message_id: MessageId | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        consumer_id: ConsumerId | None = ...,
        destination: Destination | None = ...,
        timeout: int = ...,
        correlation_id: str | None = ...,
        message_id: MessageId | None = ...,
    ) -> Self: ...

@disjoint_base
class MessageFrame(Command):
    producer_id: ProducerId | None
    destination: Destination | None
    transaction_id: TransactionId | None
    original_destination: Destination | None
    message_id: MessageId | None
    original_transaction_id: TransactionId | None
    group_id: str | None
    group_sequence: int
    correlation_id: str | None
    persistent: bool
    expiration: int
    priority: int
    reply_to: Destination | None
    timestamp: int
    type: str | None
    content: bytes | None
    marshalled_properties: bytes | None
    data_structure: Structure | Destination | None
    target_consumer_id: ConsumerId | None
    compressed: bool
    redelivery_counter: int
    broker_path: Sequence[BrokerId] | None
    arrival: int
    user_id: str | None
    received_by_df_bridge: bool
    droppable: bool
    cluster: Sequence[BrokerId] | None
    broker_in_time: int
    broker_out_time: int
    jmsx_group_first_for_consumer: bool
    remote_blob_url: str | None
    mime_type: str | None
    deleted_by_broker: bool
    kind: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        producer_id: ProducerId | None = ...,
        destination: Destination | None = ...,
        transaction_id: TransactionId | None = ...,
        original_destination: Destination | None = ...,
        message_id: MessageId | None = ...,
        original_transaction_id: TransactionId | None = ...,
        group_id: str | None = ...,
        group_sequence: int = ...,
        correlation_id: str | None = ...,
        persistent: bool = ...,
        expiration: int = ...,
        priority: int = ...,
        reply_to: Destination | None = ...,
        timestamp: int = ...,
        type: str | None = ...,
        content: bytes | None = ...,
        marshalled_properties: bytes | None = ...,
        data_structure: Structure | Destination | None = ...,
        target_consumer_id: ConsumerId | None = ...,
        compressed: bool = ...,
        redelivery_counter: int = ...,
        broker_path: Sequence[BrokerId] | None = ...,
        arrival: int = ...,
        user_id: str | None = ...,
        received_by_df_bridge: bool = ...,
        droppable: bool = ...,
        cluster: Sequence[BrokerId] | None = ...,
        broker_in_time: int = ...,
        broker_out_time: int = ...,
        jmsx_group_first_for_consumer: bool = ...,
        remote_blob_url: str | None = ...,
        mime_type: str | None = ...,
        deleted_by_broker: bool = ...,
        kind: int = ...,
    ) -> Self: ...

@disjoint_base
class MessageDispatch(Command):
    consumer_id: ConsumerId | None
    destination: Destination | None
    message: MessageFrame | None
    redelivery_counter: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        consumer_id: ConsumerId | None = ...,
        destination: Destination | None = ...,
        message: MessageFrame | None = ...,
        redelivery_counter: int = ...,
    ) -> Self: ...

@disjoint_base
class MessageAck(Command):
    destination: Destination | None
    transaction_id: TransactionId | None
    consumer_id: ConsumerId | None
    ack_type: int
    first_message_id: MessageId | None
    last_message_id: MessageId | None
    message_count: int
    poison_cause: JavaException | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        destination: Destination | None = ...,
        transaction_id: TransactionId | None = ...,
        consumer_id: ConsumerId | None = ...,
        ack_type: int = ...,
        first_message_id: MessageId | None = ...,
        last_message_id: MessageId | None = ...,
        message_count: int = ...,
        poison_cause: JavaException | None = ...,
    ) -> Self: ...

@disjoint_base
class Response(Command):
    correlation_id: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        correlation_id: int = ...,
    ) -> Self: ...

@disjoint_base
class ExceptionResponse(Response):
    exception: JavaException | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        correlation_id: int = ...,
        exception: JavaException | None = ...,
    ) -> Self: ...

@disjoint_base
class DataResponse(Response):
    data: Structure | Destination | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        correlation_id: int = ...,
        data: Structure | Destination | None = ...,
    ) -> Self: ...

@disjoint_base
class DataArrayResponse(Response):
    data: Sequence[Structure | Destination] | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        correlation_id: int = ...,
        data: Sequence[Structure | Destination] | None = ...,
    ) -> Self: ...

@disjoint_base
class IntegerResponse(Response):
    result: int
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        correlation_id: int = ...,
        result: int = ...,
    ) -> Self: ...

@disjoint_base
class DiscoveryEvent(Structure):
    service_name: str | None
    broker_name: str | None
    def __new__(
        cls,
        *,
        service_name: str | None = ...,
        broker_name: str | None = ...,
    ) -> Self: ...

@disjoint_base
class SubscriptionInfo(Structure):
    client_id: str | None
    destination: Destination | None
    selector: str | None
    subscription_name: str | None
    subscribed_destination: Destination | None
    no_local: bool
    def __new__(
        cls,
        *,
        client_id: str | None = ...,
        destination: Destination | None = ...,
        selector: str | None = ...,
        subscription_name: str | None = ...,
        subscribed_destination: Destination | None = ...,
        no_local: bool = ...,
    ) -> Self: ...

@disjoint_base
class MessageDispatchNotification(Command):
    consumer_id: ConsumerId | None
    destination: Destination | None
    delivery_sequence_id: int
    message_id: MessageId | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        consumer_id: ConsumerId | None = ...,
        destination: Destination | None = ...,
        delivery_sequence_id: int = ...,
        message_id: MessageId | None = ...,
    ) -> Self: ...

@disjoint_base
class NetworkBridgeFilter(Structure):
    network_ttl: int
    network_broker_id: BrokerId | None
    message_ttl: int
    consumer_ttl: int
    def __new__(
        cls,
        *,
        network_ttl: int = ...,
        network_broker_id: BrokerId | None = ...,
        message_ttl: int = ...,
        consumer_ttl: int = ...,
    ) -> Self: ...

@disjoint_base
class BrokerSubscriptionInfo(Command):
    broker_id: BrokerId | None
    broker_name: str | None
    subscription_infos: Sequence[ConsumerInfo] | None
    def __new__(
        cls,
        *,
        command_id: int = ...,
        response_required: bool = ...,
        broker_id: BrokerId | None = ...,
        broker_name: str | None = ...,
        subscription_infos: Sequence[ConsumerInfo] | None = ...,
    ) -> Self: ...
