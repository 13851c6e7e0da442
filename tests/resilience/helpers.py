import time
from contextlib import contextmanager

from tests.support.waiting import eventually


def reconnect(connection, cut):
    """Call `cut`, and wait until the connection is back."""
    before = connection.stats.reconnects
    cut()
    eventually(lambda: connection.stats.reconnects > before and connection.state == "connected")


def take_down(proxy, connection):
    proxy.refuse()
    proxy.cut()
    eventually(lambda: connection.state == "reconnecting")


@contextmanager
def takes(least, most):
    """`most` is far above the right time, and below that of the wrong behaviour."""
    start = time.monotonic()
    yield
    assert least <= time.monotonic() - start < most
