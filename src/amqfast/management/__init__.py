"""Management by messages, and a reader for the durable subscriptions in a JDBC store.

`Connection.management()` gives the object that makes the requests.
"""

from amqfast._control.artemis import ManagementDenied
from amqfast.management._records import QueueInfo, Subscription
from amqfast.management._store import stored_subscriptions

__all__ = ["ManagementDenied", "QueueInfo", "Subscription", "stored_subscriptions"]
