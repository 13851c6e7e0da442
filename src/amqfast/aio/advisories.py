"""Watching the broker."""

import math

from amqfast.advisory._event import Event
from amqfast.advisory._presence import Audience, PresenceFacts
from amqfast.advisory._topology import Model, TopologyFacts
from amqfast.aio._driver import Driver
from amqfast.aio.base import Closable, Reader


class Advisories(Reader[Event]):
    """A stream of events: what exists, `Synced`, and then what happens."""


class Presence(Closable, PresenceFacts):
    """Whether anyone listens to a destination, kept up to date."""

    def __init__(self, driver: Driver, core: Audience) -> None:
        super().__init__(driver, core)
        self._core = core

    async def wait(self, timeout: float | None = None) -> bool:
        """Wait until someone listens. False if the time is up first."""
        return await self._driver.run(self._core.wait(timeout), math.inf)


class Topology(Closable, TopologyFacts):
    """The broker's connections, consumers, producers and destinations, kept up to date."""

    def __init__(self, driver: Driver, core: Model) -> None:
        super().__init__(driver, core)
        self._core = core
