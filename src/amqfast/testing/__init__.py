"""Real Apache brokers on loopback, for tests and demonstrations."""

from amqfast.testing._broker import Broker
from amqfast.testing._cluster import Cluster
from amqfast.testing._errors import BrokerUnavailable
from amqfast.testing._settings import JDBC, TLS, Rule, User

__all__ = ["JDBC", "TLS", "Broker", "BrokerUnavailable", "Cluster", "Rule", "User"]
