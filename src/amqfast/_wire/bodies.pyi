from collections.abc import Mapping

from amqfast._wire.structures import MessageFrame

__pyx_capi__: dict[str, object]

def set_body(
    frame: MessageFrame, body: object, compress: bool, modified_keys: bool = False
) -> int: ...
def encode_properties(
    mapping: Mapping[str, object] | None, modified_keys: bool = False
) -> bytes | None: ...
def nests(frame: MessageFrame) -> bool: ...
