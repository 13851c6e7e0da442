"""A native OpenWire client for Apache ActiveMQ Classic and Artemis."""

from typing import TYPE_CHECKING

from amqfast import java
from amqfast._core.settings import LinkInfo, State, Stats
from amqfast._wire.message import Message
from amqfast.blocking.connection import Connection, connect
from amqfast.blocking.session import Browser, Consumer, Producer, Session
from amqfast.destinations import (
    Destination,
    Queue,
    TemporaryQueue,
    TemporaryTopic,
    Topic,
    as_destination,
)
from amqfast.errors import (
    AdvisoriesUnavailable,
    AuthenticationError,
    BrokerError,
    ClientIdInUse,
    Closed,
    ConnectError,
    ConnectionLost,
    DestinationFull,
    Error,
    InvalidDestination,
    InvalidMessage,
    InvalidSelector,
    InvalidURL,
    ManagementError,
    MessageTooLarge,
    OutcomeUnknown,
    PermissionDenied,
    ProtocolError,
    SendTimeout,
    Timeout,
    TransactionRolledBack,
    Unsupported,
)
from amqfast.options import ConsumerOptions, MessageOptions, SendOptions
from amqfast.redelivery import RedeliveryPolicy

__version__ = "0.1.0"

__all__ = [
    "AdvisoriesUnavailable",
    "AuthenticationError",
    "BrokerError",
    "Browser",
    "ClientIdInUse",
    "Closed",
    "ConnectError",
    "Connection",
    "ConnectionLost",
    "Consumer",
    "ConsumerOptions",
    "Destination",
    "DestinationFull",
    "Error",
    "InvalidDestination",
    "InvalidMessage",
    "InvalidSelector",
    "InvalidURL",
    "LinkInfo",
    "ManagementError",
    "Message",
    "MessageOptions",
    "MessageTooLarge",
    "OutcomeUnknown",
    "PermissionDenied",
    "Producer",
    "ProtocolError",
    "Queue",
    "RedeliveryPolicy",
    "SendOptions",
    "SendTimeout",
    "Session",
    "State",
    "Stats",
    "TemporaryQueue",
    "TemporaryTopic",
    "Timeout",
    "Topic",
    "TransactionRolledBack",
    "Unsupported",
    "as_destination",
    "connect",
    "java",
]

if TYPE_CHECKING:
    from amqfast import advisory as advisory
    from amqfast import aio as aio
    from amqfast import commands as commands
else:

    def __getattr__(name: str) -> object:
        # These load on first use, so that a program pays only for what it needs.
        if name in ("advisory", "aio", "commands", "management", "testing"):
            from importlib import import_module

            return import_module(f"amqfast.{name}")
        raise AttributeError(f"module 'amqfast' has no attribute {name!r}")
