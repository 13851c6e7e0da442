import socketserver
import subprocess
import sys
import textwrap
import threading
import uuid
from contextlib import ExitStack, suppress

import pytest

import amqfast
from tests.support.fronts import LoopThread
from tests.support.newest import ALL_ON_NEWEST
from tests.support.proxy import Proxy


@pytest.fixture(params=["classic", "artemis"] + ["artemis_newest"] * ALL_ON_NEWEST)
def broker(request):
    """One shared broker of each kind."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxy(broker):
    with Proxy(broker.url) as proxy:
        yield proxy


@pytest.fixture
def classic_proxy(classic):
    """For what doesn't depend on the kind of broker."""
    with Proxy(classic.url) as proxy:
        yield proxy


@pytest.fixture
def impostor():
    """Starts a server that gives one fixed `reply`, and keeps what it `heard`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                while data := self.request.recv(65536):
                    self.server.heard += data
                    self.request.sendall(self.server.reply)

    def start(reply=b""):
        server = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
        server.reply, server.heard, server.port = reply, b"", server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture(params=["blocking", "aio"])
def front(request):
    return request.param


@pytest.fixture
def program(front, name):
    """Starts a process whose `main` is `body`. For the blocking front, its `await`s are dropped."""

    def start(body, url, ending="asyncio.run(main())"):
        source = f"async def main():\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        if front == "aio":
            source = f"import asyncio\nfrom amqfast.aio import connect\n{source}{ending}"
        else:
            plain = source.replace("async ", "").replace("await ", "")
            source = f"from amqfast import connect\n{plain}main()"
        prelude = f"import os, signal, sys, time, amqfast\nurl, name = {url!r}, {name!r}\n"
        command = [sys.executable, "-u", "-c", prelude + source]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


@pytest.fixture
def both_fronts():
    """Connects on each front, so that one test takes both through the same restarts."""
    with ExitStack() as stack:
        loop = LoopThread()
        stack.callback(loop.close)
        fronts = (amqfast.connect, loop.connect)
        yield lambda url, **options: [
            stack.enter_context(
                connect(url, client_id=f"front{index}-{uuid.uuid4()}", timeout=60, **options)
            )
            for index, connect in enumerate(fronts)
        ]
    assert not loop.unhandled
