"""The pytest plugin. Every pytest run loads it, so it downloads and starts nothing until asked."""

from collections.abc import Iterator

import pytest

from amqfast.testing._broker import Broker


@pytest.fixture(scope="session")
def amqfast_broker() -> Iterator[Broker]:
    """A running ActiveMQ Classic broker, shared by the whole session. Connect to its `.url`."""
    with Broker() as broker:
        yield broker
