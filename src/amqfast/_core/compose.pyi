from amqfast.destinations import Destination

__pyx_capi__: dict[str, object]

def send_destination(value: Destination | str) -> Destination: ...
