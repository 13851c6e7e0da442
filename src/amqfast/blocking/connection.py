"""Connecting."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from amqfast._core.front import ConnectionFacts, check_blocking_listener, operation_timeout
from amqfast._core.settings import Settings, State
from amqfast.blocking._driver import Driver
from amqfast.blocking.base import Closable
from amqfast.blocking.session import Session
from amqfast.destinations import Destination
from amqfast.options import AckMode

if TYPE_CHECKING:
    from ssl import SSLContext

    from amqfast.advisory import Event
    from amqfast.blocking.advisories import Advisories, Presence, Topology
    from amqfast.blocking.management import Management


class Connection(Closable, ConnectionFacts):
    """A connection to a broker, which restores itself. Threads may share it."""

    def __init__(self, driver: Driver) -> None:
        super().__init__(driver, driver.connection)
        self._core = driver.connection

    def session(self, ack: AckMode = "auto", *, transacted: bool = False) -> Session:
        """A session. `ack` says when its messages are acknowledged, unless it is transacted.

        `"auto"`: when the program is done with each. `"client"`: `message.ack()` covers that one
        and all that the session handed out before it. `"individual"`: it covers that one alone.
        """
        core = self._driver.run(self._core.session(ack, transacted=transacted))
        return Session(self._driver, core)

    def advisories(
        self,
        *kinds: "type[Event]",
        destination: Destination | str | None = None,
        listener: "Callable[[Event], object] | None" = None,
    ) -> "Advisories":
        """What exists at the broker, then `Synced`, then what happens, read like a consumer.

        `kinds` are classes or families from `amqfast.advisory`; none means all. `destination`,
        which may be a wildcard or a composite, keeps the events that are about it. Raises
        `AdvisoriesUnavailable` if the broker would stay silent.
        """
        from amqfast.advisory._watch import open_stream
        from amqfast.blocking.advisories import Advisories

        check_blocking_listener(listener)
        core = self._driver.run(open_stream(self._core, kinds, destination))
        return Advisories(self._driver, core, listener)

    def presence(self, destination: Destination | str) -> "Presence":
        """Follow who listens to a destination: live consumers, not browsers or offline durables."""
        from amqfast.advisory._presence import open_presence
        from amqfast.blocking.advisories import Presence

        return Presence(self._driver, self._driver.run(open_presence(self._core, destination)))

    def topology(self) -> "Topology":
        """A live model of what exists at the broker, returned once it is complete."""
        from amqfast.advisory._topology import open_topology
        from amqfast.blocking.advisories import Topology

        return Topology(self._driver, self._driver.run(open_topology(self._core)))

    def management(self, address: str | None = None) -> "Management":
        """Count, list and remove by messages alone. `address` overrides `management_address`."""
        from amqfast.blocking.management import Management

        return Management(self._driver, address)

    def delete(self, destination: Destination | str, *, force: bool = False) -> None:
        """Delete a destination, with the messages in it.

        Classic refuses while a subscription covers it, even by a wildcard, unless `force` is true.
        """
        self._driver.run(self._core.delete(destination, force))

    def ping(self, timeout: float = 10) -> float:
        """The seconds that one round trip to the broker takes."""
        seconds = operation_timeout(timeout)
        return self._driver.run(self._core.ping(), seconds)

    def wait_closed(self) -> None:
        """Block while listeners work, until the connection is closed. If it fails, raise why."""
        self._driver.run(self._core.until_ended(), math.inf)


def connect(
    url: str | None = None,
    *,
    username: str | None = None,
    password: str | None = None,
    client_id: str | None = None,
    ssl: "SSLContext | None" = None,
    timeout: float = 10,
    inactivity_timeout: float = 30,
    reconnect: bool = True,
    on_state: Callable[[State], object] | None = None,
    management_address: str | None = None,
) -> Connection:
    """Connect to a broker, or raise `ConnectError` within `timeout` seconds.

    `url`, `username` and `password` default to `AMQFAST_URL` (or else `tcp://localhost:61616`),
    `AMQFAST_USERNAME` and `AMQFAST_PASSWORD`. `client_id` is needed for durable subscriptions.
    `ssl` replaces the default TLS context, which verifies the chain and the host name. A link that
    is silent for `inactivity_timeout` seconds counts as broken, and is replaced unless `reconnect`
    is false. `on_state` is called with each new `State`, on a thread of its own.

    `management_address` is where advisories and management send their requests on Artemis. It
    defaults to `AMQFAST_MANAGEMENT_ADDRESS`, or else `activemq.management`.
    """
    check_blocking_listener(on_state)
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
    driver.open()
    return Connection(driver)
