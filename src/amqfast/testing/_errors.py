from amqfast.errors import Error


class BrokerUnavailable(Error):
    """A test broker could not be found, downloaded or started."""
