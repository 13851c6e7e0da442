"""Several real brokers that work together."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from amqfast.testing._broker import FLAVOURS, Broker
from amqfast.testing._settings import Kind


class Cluster:
    """Brokers that forward messages to each other. As a context manager, it starts and is closed.

    Every node has a static connector to every other: an Artemis cluster, or a Classic network of
    brokers. With `shared_store=True` they share one store instead: the first is the master, and
    another takes over when it ends. Other keywords are those of `Broker`, for every node.

    Attributes:
        brokers: The nodes, named `node0`, `node1` and so on.
    """

    def __init__(
        self, kind: Kind = "classic", nodes: int = 2, *, shared_store: bool = False, **options: Any
    ) -> None:
        if nodes < 2:
            raise ValueError(f"a cluster needs at least 2 nodes, not {nodes}")
        self._shared_store = shared_store
        self.brokers: list[Broker] = []
        data_dir = options.pop("data_dir", None)
        with ExitStack() as resources:
            for index in range(nodes):
                name = f"node{index}"
                data = data_dir if shared_store or not data_dir else Path(data_dir, name)
                broker = Broker(
                    kind, name=name, data_dir=data, shared_store=shared_store, **options
                )
                resources.callback(broker.close)
                self.brokers.append(broker)
                if shared_store:
                    data_dir = broker.data_dir
            self._resources = resources.pop_all()
        for broker in [] if shared_store else self.brokers:
            broker.peers = [other.url for other in self.brokers if other is not broker]

    @property
    def url(self) -> str:
        """A `failover:` URL of all nodes, which tries them in order."""
        return f"failover:({','.join(broker.url for broker in self.brokers)})?randomize=false"

    def start(self) -> Self:
        """Start the nodes, and wait until all are linked, or the standbys are standing by."""
        first = self.brokers[0]
        flavour = FLAVOURS[first.kind]
        if self._shared_store:
            if not any(broker.pid for broker in self.brokers):
                first.start()
            for standby in self.brokers:
                if standby.pid is None:
                    standby.store = first.store
                    standby.start(wait=False)._wait_for(flavour.STANDING_BY)
            return self
        for broker in self.brokers:
            broker.start(wait=False)
        for broker in self.brokers:
            broker.wait_ready()
        for broker in self.brokers:
            broker._wait_for(flavour.PEER_LINKED, times=len(broker.peers))
        return self

    def stop(self) -> None:
        """Shut every node down in good order. Ports and stores stay for `start()`."""
        for broker in reversed(self.brokers):
            broker.stop()

    def close(self) -> None:
        """End every node for good."""
        self._resources.close()

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *exception: object) -> None:
        self.close()
