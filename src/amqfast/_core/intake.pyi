from typing_extensions import disjoint_base

from amqfast._core.sink import Sink

@disjoint_base
class Intake(Sink): ...
