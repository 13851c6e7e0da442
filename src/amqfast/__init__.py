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
    "Advisories",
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
    "Management",
    "ManagementError",
    "Message",
    "MessageOptions",
    "MessageTooLarge",
    "OutcomeUnknown",
    "PermissionDenied",
    "Presence",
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
    "Topology",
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
    from amqfast import management as management
    from amqfast import testing as testing
    from amqfast.blocking.advisories import Advisories, Presence, Topology
    from amqfast.blocking.management import Management
else:

    def __getattr__(name: str) -> object:
        # These load on first use, so that a program pays only for what it needs.
        from importlib import import_module

        if name in ("advisory", "aio", "commands", "management", "testing"):
            return import_module(f"amqfast.{name}")
        if name in ("Advisories", "Presence", "Topology"):
            return getattr(import_module("amqfast.blocking.advisories"), name)
        if name == "Management":
            return import_module("amqfast.blocking.management").Management
        raise AttributeError(f"module 'amqfast' has no attribute {name!r}")
