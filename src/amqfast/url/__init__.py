"""Broker URLs, in the forms that Apache's Java client takes. Parsing only: no I/O."""

from amqfast.url.options import split_consumer_options
from amqfast.url.parser import parse, parse_cluster
from amqfast.url.target import Endpoint, Target

__all__ = ["Endpoint", "Target", "parse", "parse_cluster", "split_consumer_options"]
