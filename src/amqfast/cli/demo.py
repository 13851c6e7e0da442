"""`amqfast demo`."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Literal, TypeVar

import click

import amqfast
from amqfast import advisory
from amqfast.cli._event_lines import colour_of, wants_colour
from amqfast.cli._exits import Failure
from amqfast.examples.heartbeat import CHANNEL
from amqfast.text import printable

E = TypeVar("E", bound=advisory.Event)

_PATIENCE = 30.0
_BEAT_INTERVAL = 0.3
_BEATS = 3


@click.command("demo")
@click.option(
    "--kind", type=click.Choice(["classic", "artemis"]), default="classic", show_default=True
)
def command(kind: Literal["classic", "artemis"]) -> None:
    """Start a real broker, and play two example programs beside the events that they cause.

    The broker is downloaded on first use, listens on loopback, and ends with the demo.

    \b
    Examples:
      amqfast demo
      amqfast demo --kind artemis
    """
    from amqfast.testing import Broker

    broker = Broker(kind, advisories=True)
    _say(f"Starting Apache ActiveMQ {kind.title()} {broker.version} ...")
    # The environment's login is for the user's own broker.
    for variable in ("AMQFAST_USERNAME", "AMQFAST_PASSWORD"):
        os.environ.pop(variable, None)
    with broker, amqfast.connect(broker.url, client_id="demo") as conn:
        _say(f"It listens on {broker.url}.\n")
        _say("A broker announces who comes and goes, in messages called advisories.")
        _say("amqfast reads them as typed events: those are the lines marked `event`.")
        events = _Events(conn)
        _play_temporary_destinations(broker.url, events)
        _play_heartbeat(broker.url, conn, events)
    _say("\nAll went as described. Next, with a broker of your own:\n", bold=True)
    _say("  amqfast doctor --url tcp://HOST:61616    which events will it send?")
    _say("  amqfast watch  --url tcp://HOST:61616    print them as they happen")
    _say("  amqfast top    --url tcp://HOST:61616    see who is connected, live")


def _play_temporary_destinations(url: str, events: "_Events") -> None:
    _say("\n1. Notice temporary destinations as they come and go", bold=True)
    _step("One program watches:  amqfast-temp-destinations")
    with _example("watcher", "temp_destinations", url) as watcher:
        watcher.show("Watching")
        _step("Another makes and deletes two:  amqfast-temp-destinations --create")
        with _example("maker", "temp_destinations", url, "--create") as maker:
            made = [maker.expect("Made and deleted").split()[-1] for _ in ("queue", "topic")]
        # Artemis may tell two watchers of the same things in different orders.
        said = [watcher.expect("Temporary Destination") for _ in range(2 * len(made))]
        for _ in range(len(said)):
            event = events.show(advisory.DestinationEvent, ",".join(made))
            verb = "Added" if isinstance(event, advisory.DestinationAdded) else "Removed"
            line = f"Temporary Destination {event.name} {verb}."
            if line not in said:
                raise Failure(f"the watcher should have said {line!r}, and said {said}")
            said.remove(line)
            _row("watcher", printable(line))


def _play_heartbeat(url: str, conn: amqfast.Connection, events: "_Events") -> None:
    _say("\n2. Send heartbeats only while someone listens", bold=True)
    _step("The sender starts, and stays idle:  amqfast-heartbeat")
    with _example("sender", "heartbeat", url, "--interval", str(_BEAT_INTERVAL)) as sender:
        sender.show("Nobody listens")
        sender.check_silent()
        _step("A listener subscribes, and the beats begin.")
        with conn.session().consumer(CHANNEL) as listener:
            events.show(advisory.ConsumerStarted, CHANNEL)
            for _ in range(_BEATS):
                beat = listener.receive(_PATIENCE)
                if beat is None or beat.body != "Alive":
                    raise Failure(f"the listener expected a beat, and got {beat!r}")
                _row("listener", f"received {beat.body}")
        _step("It leaves, and they stop.")
        events.show(advisory.ConsumerStopped, CHANNEL)
        sender.show("Nobody listens", after="Alive")
        sender.check_silent()


class _Events:
    """The broker's live events."""

    def __init__(self, conn: amqfast.Connection) -> None:
        self._feed = conn.advisories(advisory.DestinationEvent, advisory.ConsumerEvent)

    def show(self, kind: type[E], about: amqfast.Destination | str) -> E:
        """The next event of this kind about these destinations."""
        about = amqfast.as_destination(about)
        while (event := self._feed.receive(_PATIENCE)) is not None:
            if isinstance(event, kind) and event.destination in about.members:
                name = click.style(type(event).__name__, fg=colour_of(type(event)))
                line = f"{name} {printable(event.destination)}"
                if isinstance(event, advisory.ConsumerEvent):
                    line += f" consumer_count={event.consumer_count}"
                _row("event", line)
                return event
        raise Failure(f"the broker announced no {kind.__name__} for {about}")


class _Output:
    """What a running example prints."""

    def __init__(self, role: str) -> None:
        self._role = role
        self.lines: SimpleQueue[str | None] = SimpleQueue()

    def expect(self, start: str, after: str | None = None) -> str:
        """The next line, past any that equal `after`. It must begin with `start`."""
        try:
            while (line := self.lines.get(timeout=_PATIENCE)) is not None and line == after:
                pass
        except Empty:
            line = None
        if line is None or not line.startswith(start):
            said = "nothing" if line is None else repr(line)
            raise Failure(f"the {self._role} should have said {start!r}, and said {said}")
        return line

    def show(self, start: str, after: str | None = None) -> None:
        _row(self._role, printable(self.expect(start, after)))

    def check_silent(self) -> None:
        try:
            line = self.lines.get(timeout=2 * _BEAT_INTERVAL)
        except Empty:
            return
        did = "ended" if line is None else f"said {line!r}"
        raise Failure(f"the {self._role} should be idle, but {did}")


@contextmanager
def _example(role: str, module: str, url: str, *arguments: str) -> Iterator[_Output]:
    output = _Output(role)
    process = subprocess.Popen(
        [sys.executable, "-m", f"amqfast.examples.{module}", "--url", url, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )

    def collect() -> None:
        for line in process.stdout or ():
            output.lines.put(line.rstrip())
        output.lines.put(None)

    collector = threading.Thread(target=collect, daemon=True)
    collector.start()
    with process:
        try:
            yield output
        finally:
            process.kill()
            collector.join()


def _say(text: str, bold: bool = False) -> None:
    click.echo(click.style(text, bold=True) if bold else text, color=wants_colour())


def _step(text: str) -> None:
    _say(f"\n   {text}")


def _row(source: str, text: str) -> None:
    _say(f"   {click.style(f'{source:>10} |', dim=True)} {text}")
