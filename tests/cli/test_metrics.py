import http.client
import signal
import socket
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

import amqfast
from amqfast.testing import Broker, User
from tests.support.commands import run, start
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


class Exporter:
    def __init__(self, running):
        self.running = running
        self.url = urlsplit(running.stdout.until("/metrics"))

    def samples(self):
        with closing(http.client.HTTPConnection(self.url.netloc, timeout=20)) as client:
            client.request("GET", self.url.path)
            text = client.getresponse().read().decode()
        return [each for family in text_string_to_metric_families(text) for each in family.samples]

    def values(self, metric, **labels):
        return [
            sample.value
            for sample in self.samples()
            if sample.name == f"amqfast_{metric}" and labels.items() <= sample.labels.items()
        ]

    def shows(self, metric, value, **labels):
        __tracebackhide__ = True
        eventually(lambda: self.values(metric, **labels) == [value])


@contextmanager
def exporter(broker, *options):
    with start(
        "amqfast", "metrics", "--port", 0, "--interval", 0.1, *options, url=broker
    ) as running:
        yield Exporter(running)


@pytest.mark.parametrize("broker", ["classic", "artemis"], indirect=True)
def test_series_come_and_go_with_their_subjects(broker, name):
    with exporter(broker, name) as metrics:
        with amqfast.connect(broker.url, client_id=name) as conn:
            session = conn.session()
            session.producer(name).send_many(["a", "b", "c"])
            session.consumer(name, selector="color = 'red'")
            session.temporary_queue()
            metrics.shows("destination_consumers", 1, destination=name, type="queue")
            metrics.shows("queue_depth", 3, destination=name)
            metrics.shows("queue_enqueued_total", 3, destination=name)
            metrics.shows("client_temporaries", 1, client_id=name, host="127.0.0.1")
            session.close()
            conn.delete(name)
        eventually(lambda: not any(name in each.labels.values() for each in metrics.samples()))
        listening = psutil.Process(metrics.running.process.pid).net_connections()
        assert {each.laddr.ip for each in listening if each.status == "LISTEN"} == {"127.0.0.1"}
        assert metrics.running.stop(signal.SIGTERM) == 143


def test_trouble_is_counted_until_its_destination_goes(classic, name):
    with exporter(classic, name) as metrics, amqfast.connect(classic.url) as conn:
        labels = {"destination": name, "event": "MessageExpired"}
        for _ in range(2):  # a new queue of the same name starts from zero
            with conn.session() as session:
                session.producer(name).send("late", ttl=0.001, persistent=False)
                eventually(lambda: not list(session.browse(name)))
                metrics.shows("destination_trouble_total", 1, **labels)
            conn.delete(name)
            eventually(lambda: not metrics.values("destination_trouble_total", **labels))
        assert metrics.values("trouble_total", event="MessageExpired")[0] >= 2


def test_labels_are_bounded_and_keep_their_seats(classic, name):
    def labelled():
        return {each.labels.get("destination") for each in metrics.samples()} - {None, "(other)"}

    with amqfast.connect(classic.url) as conn:
        session = conn.session()
        for index in range(5):
            session.consumer(f"topic://{name}.{index}")
            session.temporary_queue()
        with exporter(classic, f"topic://{name}.>", "--limit", 2) as metrics:
            first = labelled()
            assert len(first) == 2
            for _ in range(3):
                session.consumer(f"topic://{name}.busy")
            metrics.shows("unlabelled", 4, subject="destination")
            assert labelled() == first
            others = metrics.values("destination_consumers", destination="(other)", type="topic")
            assert others[0] >= 6
            assert len(metrics.values("client_connections")) <= 3
            assert not any("ID:" in str(each.labels) for each in metrics.samples())


def test_other_peoples_names_stay_labels(classic, name):
    odd = f'{name}"}} 1\nforged{{a="\\' + "x" * 1000
    with (
        amqfast.connect(classic.url, client_id=odd + "1"),
        amqfast.connect(classic.url, client_id=odd + "2"),
        exporter(classic) as metrics,
    ):
        samples = metrics.samples()
    assert all(each.name.startswith("amqfast_") for each in samples)
    ours = {label for each in samples if name in (label := each.labels.get("client_id", ""))}
    assert len(ours) == 2
    assert all(len(label) < 220 for label in ours)


def test_shows_when_its_picture_is_stale(classic):
    with Proxy(classic.url) as proxy, exporter(proxy) as metrics:
        metrics.shows("stale", 0)
        metrics.shows("queue_counts_up", 1)
        proxy.refuse()
        proxy.cut()
        metrics.shows("up", 0)
        metrics.shows("stale", 1)
        assert metrics.values("stale_seconds")[0] > 0
        assert metrics.values("connections")[0] >= 1
        assert metrics.values("queue_counts_up") == [0]
        proxy.resume()
        metrics.shows("stale", 0)
        metrics.shows("queue_counts_up", 1)
        metrics.shows("gaps_total", 1)


def test_a_port_in_use_is_named(classic):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("amqfast", "metrics", "--port", port, url=classic, code=1)
    assert f"can't listen on 127.0.0.1:{port}" in result.stderr


def test_ends_when_reconnecting_cant_help(classic):
    with (
        Broker(users=[User("ann", "secret")]) as guarded,
        Proxy(classic.url) as proxy,
        exporter(proxy) as metrics,
    ):
        proxy.retarget(guarded.url)
        proxy.cut()
        assert metrics.running.wait() == 4
