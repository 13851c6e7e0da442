"""The engine on a clock that the test turns, facing a broker that the test plays."""

from amqfast import connect, java
from amqfast._core.connection import Connection
from amqfast._core.operations import Operation
from amqfast._core.settings import Settings
from amqfast._wire import structures as wire
from amqfast._wire.codec import Decoder, Encoder

CLASSIC = wire.BrokerInfo(broker_id=wire.BrokerId("ID:classic"), broker_url="tcp://a:1")
ARTEMIS = wire.BrokerInfo(broker_id=wire.BrokerId("uuid"), broker_url="tcp:///127.0.0.1:1")


def settings_for(url, **options):
    return Settings(url, **connect.__kwdefaults__ | options)


class Rig:
    """No socket is opened, so the addresses in its URL are only names."""

    def __init__(self, url="tcp://a:1", broker=CLASSIC, **options):
        self.now = 0.0
        self.connection = Connection(settings_for(url, **options), lambda: self.now)
        self.engine = self.connection.engine
        self.engine.hub.on_output = lambda: None
        self.opening = Operation(self.connection.open())
        self._broker = broker

    def wait(self, seconds):
        until = self.now + seconds
        while (due := self.engine.deadline) <= until:
            self.now = max(self.now, due)
            self.engine.tick()
        self.now = until

    def next_attempt(self):
        """Wait until the engine wants a link. Gives its host, or `None` if it has given up."""
        while self.engine.link is None and not self.engine.ended.done:
            self.now = max(self.now, self.engine.deadline)
            self.engine.tick()
        return self.engine.link and self.engine.link.endpoint.host

    def refuse(self):
        host = self.next_attempt()
        self.engine.link_down(ConnectionRefusedError())
        return host

    def greet(self, inactivity=30):
        """Shake hands on the next link. Gives the login, which is still unanswered."""
        self.next_attempt()
        self._decoder, self._encoder = Decoder(), Encoder()
        self.engine.link_up()
        [self.offer] = self.written()
        self.say(
            wire.WireFormatInfo(
                version=12, properties={"MaxInactivityDuration": java.Long(inactivity * 1000)}
            )
        )
        for side in (self._decoder, self._encoder):
            side.configure(self.offer.version, False, False, 0, False, 1 << 24)
        self.say(self._broker)
        [login] = self.written()
        return login

    def connect(self, **options):
        self.answer(self.greet(**options))
        return self

    def cut(self):
        self.engine.link_down(EOFError())

    def written(self):
        while chunk := self.engine.output():
            self._decoder.feed(chunk)
        return list(iter(self._decoder.next_command, None))

    def say(self, command):
        self._encoder.encode(command)
        self.feed(self._encoder.take())

    def feed(self, data):
        self.engine.link.buffer()[: len(data)] = data
        self.engine.received(len(data))

    def answer(self, command, java_class=None):
        if java_class is None:
            self.say(wire.Response(correlation_id=command.command_id))
        else:
            exception = wire.JavaException(java_class, "no")
            self.say(wire.ExceptionResponse(correlation_id=command.command_id, exception=exception))

    def run(self, steps):
        """Run an operation, agreeing to all that it asks."""
        operation = Operation(steps)
        while asked := [command for command in self.written() if command.response_required]:
            for command in asked:
                self.answer(command)
        return operation.result()

    def producer(self, destination="q"):
        return self.run(self.run(self.connection.session()).producer(destination))


def names(commands):
    return [type(command).__name__ for command in commands]
