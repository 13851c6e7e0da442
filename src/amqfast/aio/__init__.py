"""The asyncio front: the same classes as in `amqfast`, with `await` on whatever may wait."""

from typing import TYPE_CHECKING

from amqfast.aio.base import Opening
from amqfast.aio.connection import Connection, connect
from amqfast.aio.session import Browser, Consumer, Producer, Session

__all__ = [
    "Advisories",
    "Browser",
    "Connection",
    "Consumer",
    "Management",
    "Opening",
    "Presence",
    "Producer",
    "Session",
    "Topology",
    "connect",
]

if TYPE_CHECKING:
    from amqfast.aio.advisories import Advisories, Presence, Topology
    from amqfast.aio.management import Management
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in ("Advisories", "Presence", "Topology"):
            return getattr(import_module("amqfast.aio.advisories"), name)
        if name == "Management":
            return import_module("amqfast.aio.management").Management
        raise AttributeError(f"module 'amqfast.aio' has no attribute {name!r}")
