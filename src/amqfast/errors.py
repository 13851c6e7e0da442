"""Everything that amqfast raises on its own account descends from `Error`."""


class Error(Exception):
    """The root of amqfast's errors."""


class InvalidURL(Error, ValueError):
    """A broker URL can't be understood."""


class ConnectError(Error):
    """No connection could be made."""


class AuthenticationError(ConnectError):
    """The broker refused the user name or the password."""


class ClientIdInUse(ConnectError):
    """Another connection holds this client id."""


class ConnectionLost(Error):
    """The link to the broker broke, and the operation or the connection can't be restored."""


class Closed(Error):
    """The connection, session, producer or consumer has been closed."""


class Timeout(Error, TimeoutError):
    """The time ran out."""


class SendTimeout(Timeout):
    """A send ran out of time. If `may_have_been_sent` is false, the message will never arrive."""

    def __init__(self, message: str, may_have_been_sent: bool = True) -> None:
        super().__init__(message)
        self.may_have_been_sent = may_have_been_sent


class ProtocolError(Error):
    """The other side sent something that isn't valid OpenWire, or that is past a limit."""


class InvalidMessage(Error, ValueError, TypeError):
    """A body, header or property has a name, type or value that a message can't carry."""


class MessageTooLarge(InvalidMessage):
    """A message is over the broker's frame limit. Nothing was written."""


class BrokerError(Error):
    """The broker refused a command. `java_class` names its exception, as text."""

    def __init__(self, message: str, java_class: str = "") -> None:
        super().__init__(f"{message} ({java_class})" if java_class else message)
        self.java_class = java_class


class PermissionDenied(BrokerError):
    """This user may not do that."""


class InvalidSelector(BrokerError):
    """The broker can't parse a selector."""


class InvalidDestination(BrokerError):
    """A destination or a durable subscription doesn't exist."""


class DestinationFull(BrokerError):
    """The broker has no room for the message, and is set to refuse it."""


class TransactionRolledBack(Error):
    """The transaction took no effect: its sends are dropped and its messages come again."""


class OutcomeUnknown(Error):
    """A commit or a batch went unanswered, and may or may not have taken effect."""


class Unsupported(Error):
    """This kind of broker can't do what was asked."""


class AdvisoriesUnavailable(Error):
    """The broker would never send the events that were asked for."""


class ManagementError(Error):
    """A management request failed."""
