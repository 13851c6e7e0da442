"""The cache, against a Maven repository of one artifact on loopback."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from amqfast.testing import Broker, BrokerUnavailable
from amqfast.testing._downloads import jars

JAR = b"jar" * 100_000
FETCH = """
from amqfast.testing._downloads import jars
print(*(jar.stat().st_size for jar in jars("thing", ["example:thing:1.0"], transitive=False)))
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        repository = self.server
        if not self.path.endswith("/example/thing/1.0/thing-1.0.jar"):
            self.send_error(404)
            return
        repository.requests += 1
        self.send_response(200)
        self.send_header("Content-Length", str(len(JAR)))
        self.end_headers()
        self.wfile.write(JAR[:100_000])
        repository.halfway.set()
        repository.proceed.wait()
        if not repository.truncate:
            self.wfile.write(JAR[100_000:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def repository(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.truncate = 0, False
        server.halfway, server.proceed = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("AMQFAST_MAVEN_REPOSITORY", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("AMQFAST_CACHE", str(tmp_path / "cache"))
        yield server
        server.proceed.set()
        server.shutdown()


def fetching():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", FETCH], text=True, **pipes)


def test_processes_share_one_download(repository):
    processes = [fetching(), fetching()]
    for process in processes:
        assert process.stderr.readline().startswith("Downloading thing")
    repository.proceed.set()
    assert [process.communicate()[0] for process in processes] == [f"{len(JAR)}\n"] * 2
    assert fetching().communicate() == (f"{len(JAR)}\n", "")
    assert repository.requests == 1


def test_interrupted_downloads_are_not_kept(repository):
    with fetching() as killed:
        assert repository.halfway.wait(60)
        killed.kill()
    repository.truncate = True
    repository.proceed.set()
    with pytest.raises(BrokerUnavailable, match="Can't download thing"):
        jars("thing", ["example:thing:1.0"], transitive=False)
    repository.truncate = False
    (jar,) = jars("thing", ["example:thing:1.0"], transitive=False)
    assert jar.read_bytes() == JAR


@pytest.mark.parametrize(("kind", "version"), [("classic", "6.3.3"), ("artemis", "2.40.0")])
def test_without_the_repository_the_error_offers_installed_brokers(repository, kind, version):
    with pytest.raises(BrokerUnavailable, match="ACTIVEMQ_HOME"), Broker(kind, version=version):
        pass
