"""From the options of `consumer`, the name's and the URL's, to what the broker is told."""

from typing import Any

from amqfast._core.engine import Engine
from amqfast._wire.structures import ConsumerId, ConsumerInfo
from amqfast.destinations import Destination, Topic, as_destination
from amqfast.errors import Error, InvalidDestination, Unsupported
from amqfast.options import ConsumerOptions
from amqfast.redelivery import RedeliveryPolicy
from amqfast.text import quoted
from amqfast.url import Target, split_consumer_options

# Java's figures, which a broker's policy takes as leave to choose its own.
_QUEUE_PREFETCH = 1000
_TOPIC_PREFETCH = 32767
_BROWSER_PREFETCH = 500
# Java's 100 would make a durable subscriber wait for the broker most of the time.
_DURABLE_PREFETCH = 1000

_TYPES = {"selector": str, "durable": str, "no_local": bool, "exclusive": bool, "retroactive": bool}


def describe_consumer(
    engine: Engine,
    consumer_id: ConsumerId,
    where: Destination | str,
    options: ConsumerOptions,
    *,
    browser: bool = False,
) -> ConsumerInfo:
    for name in options.keys() - ConsumerOptions.__annotations__.keys():
        raise TypeError(f"consumer() got an unexpected keyword argument {name!r}")
    destination = as_destination(where)
    name, from_name = split_consumer_options(destination.name)
    destination = type(destination)(name)
    target = engine.settings.target
    chosen: dict[str, Any] = from_name | {k: v for k, v in options.items() if v is not None}
    for name, kind in _TYPES.items():
        if name in chosen:
            check_type(name, chosen[name], kind)
    _check_members(engine, destination)
    durable = chosen.get("durable")
    if durable is not None:
        if not durable or not isinstance(destination, Topic):
            raise ValueError(f"a durable subscription needs a name and a topic, not {destination}")
        require_client_id(engine)
    if browser and destination.is_topic:
        raise ValueError(f"only queues can be browsed, not {destination}")
    selector = chosen.get("selector")
    prefetch = chosen.get("prefetch", _default_prefetch(target, destination, durable, browser))
    info = ConsumerInfo(
        consumer_id=consumer_id,
        destination=destination,
        browser=browser,
        prefetch_size=max(_whole("prefetch", prefetch, 0, 2**31 - 1), browser),
        priority=_whole("priority", chosen.get("priority", 0), -128, 127),
        selector=selector if selector and selector.strip() else None,
        client_id=engine.settings.client_id,
        subscription_name=durable,
        no_local=chosen.get("no_local", False) and destination.is_topic,
        exclusive=chosen.get("exclusive", target.exclusive),
        retroactive=chosen.get("retroactive", target.retroactive),
        dispatch_async=chosen.get("dispatch_async", target.dispatch_async),
        maximum_pending_message_limit=chosen.get("max_pending", 0),
    )
    if engine.hub.artemis:
        _fit_artemis(info)
    return info


def redelivery_policy(target: Target, given: RedeliveryPolicy | None) -> RedeliveryPolicy:
    policy = RedeliveryPolicy(**target.redelivery) if given is None else given
    check_type("redelivery", policy, RedeliveryPolicy)
    for name, value in zip(
        policy._fields, (policy.max_redeliveries or 0, *policy[1:]), strict=True
    ):
        if not (isinstance(value, int | float) and value >= 0):
            raise ValueError(f"{name} of a redelivery policy must be zero or more, not {value!r}")
    return policy


def check_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")


def require_client_id(engine: Engine) -> None:
    if engine.settings.given_client_id is None:
        raise Error(
            "durable subscriptions belong to a client id: pass client_id= to connect(),"
            " the same on every run"
        )


def _check_members(engine: Engine, destination: Destination) -> None:
    """Refuse what some broker would accept, only to deliver nothing or another's replies."""
    for member in destination.members:
        if member.is_temporary and not member.name.startswith(f"{engine.settings.connection_id}:"):
            raise InvalidDestination(f"only the connection that made {member} can consume from it")
        if type(member) is not type(destination) and not engine.hub.artemis:
            raise Unsupported(
                f"Classic would ignore {member} in {destination}: give it a consumer of its own"
            )


def _default_prefetch(
    target: Target, destination: Destination, durable: str | None, browser: bool
) -> int:
    if browser:
        given, default = target.prefetch_browser, _BROWSER_PREFETCH
    elif durable:
        given, default = target.prefetch_durable, _DURABLE_PREFETCH
    elif destination.is_topic:
        given, default = target.prefetch_topic, _TOPIC_PREFETCH
    else:
        given, default = target.prefetch_queue, _QUEUE_PREFETCH
    return default if given is None else given


def _whole(name: str, value: object, lowest: int, highest: int) -> int:
    if not isinstance(value, int) or not lowest <= value <= highest:
        raise ValueError(f"{name} must be a whole number from {lowest} to {highest}, not {value!r}")
    return value


def _fit_artemis(info: ConsumerInfo) -> None:
    if info.exclusive or info.retroactive:
        raise Unsupported(
            "Artemis ignores a consumer's wish to be exclusive or retroactive: those are settings"
            " of its queues and addresses"
        )
    assert info.destination is not None
    if len(info.destination.members) > 1 and (info.browser or not info.prefetch_size):
        raise Unsupported("Artemis can't browse a composite, or consume from one at prefetch 0")
    if info.no_local:
        # Artemis would write this filter itself, but without brackets or quoting.
        foreign = f"__AMQ_CID<>{quoted(info.client_id)}"
        info.selector = f"({info.selector}) AND {foreign}" if info.selector else foreign
        info.no_local = False
