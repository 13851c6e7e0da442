"""From the options of `consumer`, the name's and the URL's, to what the broker is told."""

from typing import Any

from amqfast._core.engine import Engine
from amqfast._wire.structures import ConsumerId, ConsumerInfo
from amqfast.destinations import Destination, Topic, as_destination
from amqfast.errors import Error, Unsupported
from amqfast.options import ConsumerOptions
from amqfast.redelivery import RedeliveryPolicy
from amqfast.url import Target, split_consumer_options

# Java's figures, which a broker's policy takes as leave to choose its own.
_QUEUE_PREFETCH = 1000
_TOPIC_PREFETCH = 32767
_BROWSER_PREFETCH = 500
# Java's 100 would make a durable subscriber wait for the broker most of the time.
_DURABLE_PREFETCH = 1000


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
    durable = chosen.get("durable")
    if durable is not None:
        if not durable or not isinstance(destination, Topic):
            raise ValueError(f"a durable subscription needs a name and a topic, not {destination}")
        require_client_id(engine)
    if browser and destination.is_topic:
        raise ValueError(f"only queues can be browsed, not {destination}")
    selector = chosen.get("selector")
    if selector is not None and not isinstance(selector, str):
        raise TypeError(f"selector must be a str, not {type(selector).__name__}")
    prefetch = chosen.get("prefetch", _default_prefetch(target, destination, durable, browser))
    info = ConsumerInfo(
        consumer_id=consumer_id,
        destination=destination,
        browser=browser,
        prefetch_size=max(_whole("prefetch", prefetch, 2**31 - 1), browser),
        priority=_whole("priority", chosen.get("priority", 0), 127),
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
    if not isinstance(policy, RedeliveryPolicy):
        raise TypeError(f"redelivery must be a RedeliveryPolicy, not {type(policy).__name__}")
    if not all(number >= 0 for number in (policy.max_redeliveries or 0, *policy[1:4])):
        raise ValueError(f"a redelivery policy has no negative numbers: {policy}")
    return policy


def require_client_id(engine: Engine) -> None:
    if engine.settings.given_client_id is None:
        raise Error(
            "durable subscriptions belong to a client id: pass client_id= to connect(),"
            " the same on every run"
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


def _whole(name: str, value: object, highest: int) -> int:
    if not isinstance(value, int) or not 0 <= value <= highest:
        raise ValueError(f"{name} must be a whole number from 0 to {highest}, not {value!r}")
    return value


def _fit_artemis(info: ConsumerInfo) -> None:
    if info.exclusive or info.retroactive:
        raise Unsupported(
            "Artemis ignores a consumer's wish to be exclusive or retroactive: those are settings"
            " of its queues and addresses"
        )
    if info.no_local and info.selector:
        info.selector = f"({info.selector})"  # Artemis appends an AND
