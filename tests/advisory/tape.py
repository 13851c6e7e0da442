"""A peer that answers every command and plays prepared advisories, for orders and volumes that a
real broker can't be made to produce."""

import socket
import threading

from amqfast import Topic, commands
from amqfast._wire.codec import Decoder, Encoder
from tests.wire.samples import configure, drain, message

SETTINGS = {"TightEncodingEnabled": True, "CacheEnabled": False, "MaxInactivityDuration": 0}


def advise(topic, structure=None, properties=None, *, replayed=False):
    return message(
        None,
        properties,
        destination=Topic(f"ActiveMQ.Advisory.{topic}"),
        data_structure=structure,
        target_consumer_id=commands.ConsumerId("ID:watcher", 1, 1) if replayed else None,
    )


class Tape:
    """Plays `opening` before it answers the subscription. Pulls are ignored without `markers`."""

    def __init__(self, opening, *, markers=True):
        self._opening, self._markers = opening, markers
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._encoder, self._writing = Encoder(), threading.Lock()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._listener.close()

    def encode(self, advisories):
        encoder = configure(Encoder(), "tight")
        for each in advisories:
            encoder.encode(
                commands.MessageDispatch(
                    consumer_id=self._watcher, destination=each.destination, message=each
                )
            )
        return drain(encoder)

    def play(self, data):
        with self._writing:
            self._socket.sendall(data)

    def _send(self, command):
        self._encoder.encode(command)
        self.play(drain(self._encoder))

    def _serve(self):
        self._socket, _ = self._listener.accept()
        decoder = Decoder()
        with self._socket:
            self._send(commands.WireFormatInfo(version=12, properties=SETTINGS))
            configure(self._encoder, "tight")
            while data := self._socket.recv(65536):
                decoder.feed(data)
                for command in iter(decoder.next_command, None):
                    if isinstance(command, commands.WireFormatInfo):
                        configure(decoder, "tight")
                    else:
                        self._answer(command)

    def _answer(self, command):
        match command:
            case commands.ConsumerInfo(selector=None):
                self._watcher = command.consumer_id
                self.play(self.encode(self._opening))
            case commands.MessagePull() if self._markers:
                self._send(commands.MessageDispatch(consumer_id=command.consumer_id))
        if command.response_required:
            self._send(commands.Response(correlation_id=command.command_id))
