import pytest

from tests.interop.jms import Peer
from tests.support import java


@pytest.fixture
def peer(broker):
    """Apache's Java client on the test's broker."""
    with java.connect(f"{broker.url}?jms.watchTopicAdvisories=false") as connection:
        yield Peer(connection)
