from collections.abc import Callable
from typing import final

from amqfast._core.hub import Hub
from amqfast._core.sink import Tap
from amqfast._wire.structures import ConsumerInfo
from amqfast.advisory._ledger import Ledger

@final
class ClassicTap(Tap):
    milestone: int
    def __init__(
        self, hub: Hub, info: ConsumerInfo, ledger: Ledger, on_milestone: Callable[[], object]
    ) -> None: ...
