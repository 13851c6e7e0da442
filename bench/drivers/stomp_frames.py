"""What the two STOMP drivers have in common.

Both subscribe with `ack:auto`, STOMP's fastest mode, in which the client acknowledges nothing.
"""

import json

REPLY_QUEUE = "/temp-queue/replies"


def weigh_advisory(frame):
    [structure] = json.loads(frame.body).values()
    weight = len(frame.headers["originBrokerName"])
    if destination := structure.get("destination"):
        weight += len(destination["string"])
    return weight


def weigh_message(frame):
    return len(frame.body) + int(frame.headers["seq"])
