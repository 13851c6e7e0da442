"""Connecting."""

import math
from collections.abc import Callable
from ssl import SSLContext
from typing import TYPE_CHECKING

from amqfast._core.front import ConnectionFacts, check_listener, operation_timeout
from amqfast._core.settings import Settings, State
from amqfast.aio._driver import Driver
from amqfast.aio.base import Closable, Opening, opening
from amqfast.aio.session import Session
from amqfast.destinations import Destination
from amqfast.options import AckMode

if TYPE_CHECKING:
    from amqfast.advisory import Event
    from amqfast.aio.advisories import Advisories, Presence, Topology
    from amqfast.aio.management import Management


class Connection(Closable, ConnectionFacts):
    """A connection to a broker, which restores itself. It belongs to one event loop."""

    def __init__(self, driver: Driver) -> None:
        super().__init__(driver, driver.connection)
        self._core = driver.connection

    def session(self, ack: AckMode = "auto", *, transacted: bool = False) -> Opening[Session]:
        """A session, as in `amqfast.Connection.session`."""
        return opening(
            self._driver, Session, lambda: self._core.session(ack, transacted=transacted)
        )

    def advisories(
        self,
        *kinds: "type[Event]",
        destination: Destination | str | None = None,
        listener: "Callable[[Event], object] | None" = None,
    ) -> "Opening[Advisories]":
        """Events, as in `amqfast.Connection.advisories`. `listener` may be a coroutine function."""
        from amqfast.advisory._watch import open_stream
        from amqfast.aio.advisories import Advisories

        check_listener(listener)
        return opening(
            self._driver,
            lambda driver, core: Advisories(driver, core, listener),
            lambda: open_stream(self._core, kinds, destination),
        )

    def presence(self, destination: Destination | str) -> "Opening[Presence]":
        """Follow who listens to a destination, as in `amqfast.Connection.presence`."""
        from amqfast.advisory._presence import open_presence
        from amqfast.aio.advisories import Presence

        return opening(self._driver, Presence, lambda: open_presence(self._core, destination))

    def topology(self) -> "Opening[Topology]":
        """A live model of what exists at the broker, returned once it is complete."""
        from amqfast.advisory._topology import open_topology
        from amqfast.aio.advisories import Topology

        return opening(self._driver, Topology, lambda: open_topology(self._core))

    def management(self, address: str | None = None) -> "Management":
        """Management, as in `amqfast.Connection.management`."""
        from amqfast.aio.management import Management

        return Management(self._driver, address)

    async def delete(self, destination: Destination | str, *, force: bool = False) -> None:
        """Delete a destination, with the messages in it.

        Classic refuses while a subscription covers it, even by a wildcard, unless `force` is true.
        """
        await self._driver.run(self._core.delete(destination, force))

    async def ping(self, timeout: float = 10) -> float:
        """The seconds that one round trip to the broker takes."""
        seconds = operation_timeout(timeout)
        return await self._driver.run(self._core.ping(), seconds)

    async def wait_closed(self) -> None:
        """Wait while listeners work, until the connection is closed. If it fails, raise why."""
        await self._driver.run(self._core.until_ended(), math.inf)


def connect(
    url: str | None = None,
    *,
    username: str | None = None,
    password: str | None = None,
    client_id: str | None = None,
    ssl: SSLContext | None = None,
    timeout: float = 10,
    inactivity_timeout: float = 30,
    reconnect: bool = True,
    on_state: Callable[[State], object] | None = None,
    management_address: str | None = None,
) -> Opening[Connection]:
    """Connect as `amqfast.connect` does. `on_state` may be a coroutine function."""

    async def open_it() -> Connection:
        check_listener(on_state)
        settings = Settings(
            url,
            username=username,
            password=password,
            client_id=client_id,
            ssl=ssl,
            timeout=timeout,
            inactivity_timeout=inactivity_timeout,
            reconnect=reconnect,
            on_state=on_state,
            management_address=management_address,
        )
        driver = Driver(settings)
        await driver.open()
        return Connection(driver)

    return Opening(open_it())
