"""From the broker's exceptions to ours. Java class names are only ever compared as text."""

from amqfast import errors
from amqfast._wire.structures import JavaException

_BY_CLASS: dict[str, type[errors.BrokerError]] = {
    "SecurityException": errors.PermissionDenied,
    "JMSSecurityException": errors.PermissionDenied,
    "ActiveMQSecurityException": errors.PermissionDenied,
    "InvalidSelectorException": errors.InvalidSelector,
    "ActiveMQInvalidFilterExpressionException": errors.InvalidSelector,
    "InvalidDestinationException": errors.InvalidDestination,
    "DestinationDoesNotExistException": errors.InvalidDestination,
    "ActiveMQNonExistentQueueException": errors.InvalidDestination,
    "ActiveMQAddressDoesNotExistException": errors.InvalidDestination,
    "ResourceAllocationException": errors.DestinationFull,
    "ActiveMQAddressFullException": errors.DestinationFull,
}
_GOODBYES = {"BrokerStoppedException", "TransportDisposedIOException", "InactivityIOException"}


def is_goodbye(exception: JavaException | None) -> bool:
    """Whether a command was refused only because the broker or this link is going down."""
    java_class = (exception and exception.java_class) or ""
    return java_class.rpartition(".")[2] in _GOODBYES


def error_for(exception: JavaException | None) -> errors.BrokerError:
    java_class = (exception and exception.java_class) or ""
    kind = _BY_CLASS.get(java_class.rpartition(".")[2], errors.BrokerError)
    return kind((exception and exception.message) or "the broker gave no reason", java_class)


def login_error(refusal: errors.Error, address: object) -> errors.ConnectError:
    if isinstance(refusal, errors.PermissionDenied):
        return errors.AuthenticationError(f"{address} refused the login: {refusal}")
    if getattr(refusal, "java_class", "").endswith("InvalidClientIDException"):
        return errors.ClientIdInUse(f"{address} refused the client id: {refusal}")
    return errors.ConnectError(f"{address} refused the connection: {refusal}")
