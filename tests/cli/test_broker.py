import signal
import socket

import pytest

import amqfast
from tests.support.commands import run, start


@pytest.mark.parametrize("kind", ["classic", "artemis"])
def test_it_serves_until_it_is_stopped(kind):
    with start("amqfast", "broker", "--kind", kind, "--port", 0) as broker:
        url = broker.stdout.until("tcp://127.0.0.1:", timeout=110)
        with amqfast.connect(url) as conn:
            assert conn.broker_kind == kind
        assert broker.stop(signal.SIGTERM) == 0
    with pytest.raises(amqfast.ConnectError):
        amqfast.connect(url, timeout=1)


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"127.0.0.1:{port}" in run("amqfast", "broker", "--port", port, code=1).stderr
