"""Brokers that all tests share, each started when a test first asks for it.

Leave them running, and use destinations made from `name`. A test that stops or configures a
broker starts its own.
"""

import re
import socket
import uuid
from contextlib import ExitStack, suppress

import pytest

import amqfast
from amqfast.testing import Broker
from tests.support.fronts import LoopThread

# Queues named `small.*` fill up at once. On Classic, `ruled.*` have a policy entry with its
# defaults. On Artemis, `strict.*` aren't made on demand.
CLASSIC_POLICIES = {"queue://small.>": {"memoryLimit": 100_000}, "queue://ruled.>": {}}
ARTEMIS_POLICIES = {
    "small.>": {
        "max-size-bytes": 100_000,
        "page-size-bytes": 10_000,
        "address-full-policy": "BLOCK",
    },
    "strict.>": {"auto-create-queues": False, "auto-create-addresses": False},
}


@pytest.fixture(scope="session")
def classic():
    with Broker("classic", version="6.3.3", policies=CLASSIC_POLICIES) as broker:
        yield broker


@pytest.fixture(scope="session")
def classic5():
    with Broker("classic", version="5.19.1", policies=CLASSIC_POLICIES) as broker:
        yield broker


@pytest.fixture(scope="session")
def artemis():
    with Broker("artemis", version="2.40.0", policies=ARTEMIS_POLICIES) as broker:
        yield broker


@pytest.fixture(scope="session")
def artemis_newest():
    with Broker("artemis", version="2.58.0", policies=ARTEMIS_POLICIES) as broker:
        yield broker


@pytest.fixture(params=["classic", "classic5", "artemis"])
def broker(request):
    """Each shared broker in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def name(request):
    """A destination name that no other test uses."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', request.node.name)[:40]}_{uuid.uuid4().hex[:8]}"


@pytest.fixture(params=["blocking", "aio"])
def connect(request):
    """`amqfast.connect` on each front in turn. What the test leaves open is closed."""
    with ExitStack() as stack:
        open_connection, unhandled = amqfast.connect, []
        if request.param == "aio":
            loop = LoopThread()
            stack.callback(loop.close)
            open_connection, unhandled = loop.connect, loop.unhandled

        def close(connection):
            with suppress(amqfast.Error):
                connection.close()

        def connect(url, **options):
            connection = open_connection(getattr(url, "url", url), **options)
            stack.callback(close, connection)
            return connection

        yield connect
    assert not unhandled


@pytest.fixture
def conn(connect, broker):
    """A connection on each front to each shared broker."""
    return connect(broker)


@pytest.fixture
def closed_port():
    """An address of ours at which nothing listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture(scope="session")
def authority():
    import trustme  # a wheel's own tests run without it

    return trustme.CA()


@pytest.fixture(scope="session")
def pems(authority, tmp_path_factory):
    """A folder with `ca.pem`, and `HOLDER.pem`: a key and a certificate for that name alone."""
    folder = tmp_path_factory.mktemp("pems")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for holder in "127.0.0.1", "localhost", "client":
        issued = authority.issue_cert(holder)
        issued.private_key_and_cert_chain_pem.write_to_path(folder / f"{holder}.pem")
    return folder
