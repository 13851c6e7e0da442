"""Logging in on a new link, past whatever the broker still holds of the previous one."""

from typing import TYPE_CHECKING

from amqfast._core.link import Link
from amqfast._core.requests import Question
from amqfast._wire.structures import BrokerInfo, ConnectionInfo

if TYPE_CHECKING:
    from amqfast._core.engine import Engine

# Artemis looks for silent connections only every few seconds.
_GHOST_GRACE = 10.0
# It frees a dead connection's client id a moment before it deletes its temporary destinations.
_CLEANING_TIME = 0.25


async def log_in(engine: "Engine", link: Link, lost_at: float | None) -> None:
    """Return once everything may be restored on `link`. A refusal is raised as a `BrokerError`.

    Classic evicts the ghost of our last link when it sees the same connection id. Artemis lets the
    ghost live until it times out, and then deletes its temporary destinations by name, although
    they are ours again. So with any of those we ask as a stranger, and are refused while it lives.
    """
    settings = engine.settings
    outwait_ghost = (
        lost_at is not None
        and engine.hub.artemis
        and bool(engine.temporaries)
        and engine.clock() - lost_at < link.inactivity + _GHOST_GRACE
    )
    info = ConnectionInfo(
        connection_id=engine.id,
        client_id=settings.client_id,
        user_name=settings.username,
        password=settings.password,
        manageable=True,
        client_master=True,
        fault_tolerant=settings.reconnect,
        failover_reconnect=lost_at is not None and not outwait_ghost,
    )
    question = Question(engine.hub, info, "fail")
    engine.hub.submit_login(question)
    await question
    if outwait_ghost:
        await engine.sleep(_CLEANING_TIME)


def is_artemis(info: BrokerInfo) -> bool:
    """Both kinds call themselves ActiveMQ. Artemis's URL is `tcp:///address`, or has no scheme."""
    named_by_classic = str(info.broker_id).startswith("ID:")
    start, _, rest = (info.broker_url or "").partition("://")
    return not named_by_classic and bool(start) and (not rest or "/" in rest)
