"""The Java client's option names, the fields that they set, and how their values are read."""

from collections.abc import Callable, Iterable
from typing import Any

Reader = Callable[[str], Any]  # raises ValueError with what the value must be
Table = dict[str, tuple[str, Reader]]

_INT_MAX = 2**31 - 1
_LONG_MAX = 2**63 - 1
_LARGEST_CACHE = 16383


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError("true or false")
    return text.lower() == "true"


def _whole(text: str, low: int = 0, high: int = _INT_MAX) -> int:
    digits = text.removeprefix("-")
    if not (
        digits.isascii() and digits.isdigit() and len(digits) < 20 and low <= int(text) <= high
    ):
        raise ValueError(f"a whole number from {low} to {high}")
    return int(text)


def _limit(text: str) -> int | None:
    count = _whole(text, -1)
    return None if count < 0 else count


def _size(text: str) -> int | None:
    return _limit(text) or None


def _frame_size(text: str) -> int | None:
    return max(_whole(text, -1, _LONG_MAX), 0) or None


def _cache_size(text: str) -> int:
    # A broker's eviction loop never ends with fewer than 100 slots.
    return _LARGEST_CACHE if text == "0" else _whole(text, 100, _LARGEST_CACHE)


def _seconds(text: str) -> float:
    try:
        # Java programs write Long.MAX_VALUE for "never"; no timer here takes that.
        return min(max(_whole(text, -1, _LONG_MAX), 0), _INT_MAX) / 1000
    except ValueError:
        raise ValueError("a whole number of milliseconds") from None


def _timeout(text: str) -> float | None:
    return _seconds(text) or None


def _factor(text: str) -> float:
    if not (text.isascii() and text.replace(".", "", 1).isdigit() and 1 <= float(text) <= 1000):
        raise ValueError("a number from 1 to 1000")
    return float(text)


_SOCKET: Table = {
    "verifyHostName": ("verify_host_name", _flag),
    "tcpNoDelay": ("tcp_no_delay", _flag),
    "keepAlive": ("keep_alive", _flag),
}

ENDPOINT: Table = {
    **_SOCKET,
    **{f"socket.{name}": entry for name, entry in _SOCKET.items()},
    "connectionTimeout": ("connect_timeout", _timeout),
    "socketBufferSize": ("socket_buffer_size", _size),
    "useInactivityMonitor": ("monitored", _flag),
    "wireFormat.version": ("version", lambda text: _whole(text, 9, 12)),
    "wireFormat.tightEncodingEnabled": ("tight", _flag),
    "wireFormat.cacheEnabled": ("cache", _flag),
    "wireFormat.cacheSize": ("cache_size", _cache_size),
    "wireFormat.stackTraceEnabled": ("stack_trace", _flag),
    "wireFormat.maxInactivityDuration": ("inactivity_timeout", _seconds),
    "wireFormat.maxFrameSize": ("max_frame_size", _frame_size),
}

TARGET: Table = {
    "randomize": ("randomize", _flag),
    "priorityBackup": ("priority_backup", _flag),
    "priorityURIs": ("priority_urls", str),
    "initialReconnectDelay": ("initial_delay", _seconds),
    "maxReconnectDelay": ("max_delay", _seconds),
    "useExponentialBackOff": ("exponential", _flag),
    "backOffMultiplier": ("backoff", _factor),
    "reconnectDelayExponent": ("backoff", _factor),
    "maxReconnectAttempts": ("max_attempts", _limit),
    "startupMaxReconnectAttempts": ("startup_attempts", _limit),
    "timeout": ("send_timeout", _timeout),
    "updateURIsSupported": ("follow_cluster", _flag),
    "rebalanceUpdateURIs": ("rebalance", _flag),
    "reconnectSupported": ("redirects", _flag),
    "jms.userName": ("username", str),
    "jms.password": ("password", str),
    "jms.clientID": ("client_id", str),
    "jms.sendTimeout": ("send_timeout", _timeout),
    "jms.closeTimeout": ("close_timeout", _timeout),
    "jms.useCompression": ("compress", _flag),
    "jms.alwaysSyncSend": ("always_sync_send", _flag),
    "jms.producerWindowSize": ("producer_window", _size),
    "jms.dispatchAsync": ("dispatch_async", _flag),
    "jms.exclusiveConsumer": ("exclusive", _flag),
    "jms.useRetroactiveConsumer": ("retroactive", _flag),
    "jms.consumerExpiryCheckEnabled": ("check_expiry", _flag),
    "jms.prefetchPolicy.all": ("prefetch", _whole),
    "jms.prefetchPolicy.queuePrefetch": ("prefetch_queue", _whole),
    "jms.prefetchPolicy.topicPrefetch": ("prefetch_topic", _whole),
    "jms.prefetchPolicy.durableTopicPrefetch": ("prefetch_durable", _whole),
    "jms.prefetchPolicy.queueBrowserPrefetch": ("prefetch_browser", _whole),
}

REDELIVERY: Table = {
    "jms.nonBlockingRedelivery": ("ordered", lambda text: not _flag(text)),
    "jms.redeliveryPolicy.maximumRedeliveries": ("max_redeliveries", _limit),
    "jms.redeliveryPolicy.initialRedeliveryDelay": ("delay", _seconds),
    "jms.redeliveryPolicy.redeliveryDelay": ("later_delay", _seconds),
    "jms.redeliveryPolicy.maximumRedeliveryDelay": ("max_delay", _timeout),
    "jms.redeliveryPolicy.useExponentialBackOff": ("exponential", _flag),
    "jms.redeliveryPolicy.backOffMultiplier": ("backoff", _factor),
}

CONSUMER: Table = {
    "consumer.prefetchSize": ("prefetch", _whole),
    "consumer.exclusive": ("exclusive", _flag),
    "consumer.retroactive": ("retroactive", _flag),
    "consumer.priority": ("priority", lambda text: _whole(text, -128, 127)),
    "consumer.noLocal": ("no_local", _flag),
    "consumer.selector": ("selector", str),
    "consumer.dispatchAsync": ("dispatch_async", _flag),
    "consumer.maximumPendingMessageLimit": ("max_pending", _whole),
}

# Accepted, so that a Java program's URL works as pasted. By prefix.
_IGNORED = {
    "": """backup backupPoolSize trackMessages trackTransactionProducers maxCacheSize
        reconnectDelay warnAfterReconnectAttempts updateURIsURL soTimeout soWriteTimeout soLinger
        ioBufferSize closeAsync daemon trace logWriterName dynamicManagement startLogging jmxPort
        useLocalHost diffServ typeOfService minmumWireFormatVersion threadName useKeepAlive
        keepAliveResponseRequired connectAttemptTimeout maximumConnections""",
    "socket.": """soTimeout sendBufferSize receiveBufferSize reuseAddress trafficClass
        enabledProtocols enabledCipherSuites""",
    "wireFormat.": """tcpNoDelayEnabled sizePrefixDisabled maxInactivityDurationInitalDelay
        maxFrameSizeEnabled host providerName providerVersion platformDetails
        includePlatformDetails""",
    "jms.": """useAsyncSend optimizeAcknowledge optimizeAcknowledgeTimeOut
        optimizedAckScheduledAckInterval sendAcksAsync checkForDuplicates auditDepth
        auditMaximumProducerNumber alwaysSessionAsync copyMessageOnSend watchTopicAdvisories
        disableTimeStampsByDefault optimizedMessageDispatch messagePrioritySupported
        nestedMapAndListEnabled objectMessageSerializationDefered trustAllPackages trustedPackages
        clientIDPrefix connectionIDPrefix statsEnabled useDedicatedTaskRunner
        useVirtualThreadTaskRunner maxThreadPoolSize warnAboutUnstartedConnectionTimeout
        consumerFailoverRedeliveryWaitPeriod transactedIndividualAck rmIdFromConnectionId
        connectResponseTimeout requestTimeout strictCompliance maxInflatedDataSizeRatio""",
    "jms.prefetchPolicy.": "optimizeDurableTopicPrefetch maximumPendingMessageLimit",
    "jms.redeliveryPolicy.": "useCollisionAvoidance collisionAvoidancePercent preDispatchCheck",
    "jms.blobTransferPolicy.": "uploadUrl brokerUploadUrl defaultUploadUrl bufferSize",
}
IGNORED = [prefix + name for prefix, names in _IGNORED.items() for name in names.split()]

_SPELLING = {name.lower(): name for name in (*ENDPOINT, *TARGET, *REDELIVERY, *CONSUMER, *IGNORED)}


def spelling(name: str) -> str:
    """Java's letter case for a known option; any other name as it is."""
    return _SPELLING.get(name.lower(), name)


def unescape(text: str) -> str:
    """Undo percent escapes."""
    if "%" not in text:
        return text
    from urllib.parse import unquote  # slow to import, and seldom needed

    try:
        return unquote(text, errors="strict")
    except UnicodeError:
        raise ValueError("a percent escape isn't UTF-8; write a literal % as %25") from None


def pairs(query: str) -> list[tuple[str, str]]:
    """Split a query into names and values. As in Java, `+` is a space."""
    items = (item.partition("=") for item in query.replace("&amp;", "&").split("&") if item.strip())
    return [(name.strip(), unescape(value.strip().replace("+", " "))) for name, _, value in items]


def read(table: Table, name: str, value: str) -> dict[str, Any]:
    """The field that an option sets, with its value."""
    field, reader = table[name]
    try:
        return {field: reader(value)}
    except ValueError as wanted:
        raise ValueError(f"{name} must be {wanted}") from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A did-you-mean for an unknown option, or nothing."""
    from difflib import get_close_matches

    by_lower = {option.lower(): option for option in known}
    name = name[:80].lower()
    same_ending = [option for option in by_lower if option.endswith(f".{name.split('.')[-1]}")]
    close = get_close_matches(name, same_ending or by_lower, 1, 0 if same_ending else 0.75)
    return f"; did you mean {by_lower[close[0]]}?" if close else ""


def split_consumer_options(name: str) -> tuple[str, dict[str, Any]]:
    """Split `orders?consumer.prefetchSize=10` into the name and `{"prefetch": 10}`.

    Raises `ValueError` for an unknown option or a bad value.
    """
    bare, _, query = name.partition("?")
    if "=" not in query:
        return name, {}
    options: dict[str, Any] = {}
    for option, value in pairs(query):
        if spelling(option) not in CONSUMER:
            hint = suggestion(option, CONSUMER)
            raise ValueError(f"unknown destination option {option[:80]!r}{hint}")
        options |= read(CONSUMER, spelling(option), value)
    return bare.rstrip(), options
