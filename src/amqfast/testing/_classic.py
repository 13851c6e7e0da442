"""Finds and configures ActiveMQ Classic."""

from pathlib import Path
from xml.etree.ElementTree import Element

from amqfast.testing._config import (
    Site,
    add,
    connector_url,
    console_logging,
    split_pattern,
    write_xml,
)
from amqfast.testing._downloads import jars
from amqfast.testing._jvm import Program, from_source
from amqfast.testing._keystores import STORE_PASSWORD, write_keystores
from amqfast.testing._settings import HOST, Settings, Value

DEFAULT_VERSION = "6.3.3"
READY = r"Apache ActiveMQ (?P<version>\S+) \(.*\) started"

BEANS = "http://www.springframework.org/schema/beans"
CORE = "http://activemq.apache.org/schema/core"
DESTINATION_KINDS = {
    "queue": "queue",
    "topic": "topic",
    "temp-queue": "tempQueue",
    "temp-topic": "tempTopic",
}
OPTIONAL_ADVISORIES = (
    "advisoryForConsumed",
    "advisoryForDelivery",
    "advisoryForDiscardingMessages",
    "advisoryForDispatched",
    "advisoryForFastProducers",
    "advisoryForSlowConsumers",
    "advisoryWhenFull",
    "sendAdvisoryIfNoConsumers",
)
LOCK_RETRY_MILLISECONDS = 200


def modules(version: str, extras: tuple[str, ...] = ()) -> list[Path]:
    """The jars of a broker, which include Apache's client."""
    names = ("spring", "kahadb-store", *extras)
    coordinates = [f"org.apache.activemq:activemq-{name}:{version}" for name in names]
    coordinates += ["org.springframework:spring-context:MANAGED", "org.slf4j:slf4j-simple:2.0.17"]
    return jars(f"activemq-{version}", coordinates)


def prepare(settings: Settings, site: Site) -> Program:
    """Write the broker's configuration, and say how to run it."""
    file = site.directory / "activemq.xml"
    write_xml(_beans(settings, site), file)
    uri = f"xbean:{file.name}?validate=false"
    protocols = tuple(sorted({"stomp", "amqp"}.intersection(settings.protocols)))
    compiler, main = from_source("StartClassic")
    class_path = [*modules(settings.version or DEFAULT_VERSION, protocols), *compiler]
    return Program(class_path, [*console_logging(), *main, uri], READY)


def _beans(settings: Settings, site: Site) -> Element:
    beans = Element("beans", xmlns=BEANS)
    attributes = {
        "xmlns": CORE,
        "brokerName": settings.name,
        "dataDirectory": str(site.data),
        "useJmx": False,
        "advisorySupport": settings.advisories is not False,
        "schedulerSupport": settings.scheduler,
        **settings.attributes,
    }
    broker = add(beans, "broker", attributes)
    _add_policies(broker, settings)
    _add_plugins(broker, settings)
    _add_store(broker, site)
    _add_limits(broker, settings)
    _add_connectors(broker, settings, site)
    return beans


def _add_policies(broker: Element, settings: Settings) -> None:
    policies: dict[tuple[str, str], dict[str, Value]] = {("topic", ">"): {}}
    everywhere: dict[str, Value] = {}
    if settings.advisories == "all":
        everywhere = dict.fromkeys(OPTIONAL_ADVISORIES, True)
        policies["queue", ">"] = {}
    for pattern, attributes in settings.policies.items():
        policies[split_pattern(pattern)] = dict(attributes)

    entries = add(broker, "destinationPolicy/policyMap/policyEntries")
    for (kind, name), attributes in policies.items():
        limit = attributes.pop("pendingMessageLimit", 1000 if kind == "topic" else None)
        entry = add(entries, "policyEntry", _selecting(kind, name) | everywhere | attributes)
        if limit is not None:
            strategy = "pendingMessageLimitStrategy/constantPendingMessageLimitStrategy"
            add(entry, strategy, {"limit": limit})


def _selecting(kind: str, name: str) -> dict[str, Value]:
    return {DESTINATION_KINDS[kind]: True if kind.startswith("temp") else name}


def _add_plugins(broker: Element, settings: Settings) -> None:
    plugins = add(broker, "plugins")
    if settings.statistics:
        add(plugins, "statisticsBrokerPlugin")
    if settings.rules:
        rules = add(plugins, "authorizationPlugin/map/authorizationMap")
        entries = add(rules, "authorizationEntries")
        for rule in settings.rules:
            kind, name = split_pattern(rule.destination)
            rights = {"read": rule.read, "write": rule.write, "admin": rule.admin}
            granted = {right: ",".join(groups) for right, groups in rights.items() if groups}
            if kind.startswith("temp"):
                tag = "tempDestinationAuthorizationEntry"
                add(rules, f"{tag}/{tag}", granted)
            else:
                add(entries, "authorizationEntry", {kind: name, **granted})
    if settings.users:
        users = add(plugins, "simpleAuthenticationPlugin/users")
        for user in settings.users:
            login = {"username": user.name, "password": user.password}
            add(users, "authenticationUser", {**login, "groups": ",".join(user.groups)})


def _add_store(broker: Element, site: Site) -> None:
    store = add(broker, "persistenceAdapter/kahaDB", {"directory": str(site.data / "kahadb")})
    add(store, "locker/shared-file-locker", {"lockAcquireSleepInterval": LOCK_RETRY_MILLISECONDS})


def _add_limits(broker: Element, settings: Settings) -> None:
    usage = add(broker, "systemUsage/systemUsage", {"sendFailIfNoSpace": settings.fail_when_full})
    memory = {"limit": settings.memory_limit} if settings.memory_limit else {"percentOfJvmHeap": 70}
    add(usage, "memoryUsage/memoryUsage", memory)
    add(usage, "storeUsage/storeUsage", {"limit": settings.store_limit or "100 gb"})
    add(usage, "tempUsage/tempUsage", {"limit": "50 gb"})


def _add_connectors(broker: Element, settings: Settings, site: Site) -> None:
    connectors = add(broker, "transportConnectors")
    for scheme, port in site.ports.items():
        options: dict[str, Value] = {
            "maximumConnections": 1000,
            "wireFormat.maxFrameSize": 10 * 1024 * 1024,
        }
        if scheme == "ssl" and settings.tls:
            stores = write_keystores(settings.tls, site.directory)
            context = {name: Path(path).as_uri() for name, path in stores.items()}
            context |= {f"{name}Password": STORE_PASSWORD for name in stores}
            add(broker, "sslContext/sslContext", context)
            options["needClientAuth"] = "trustStore" in stores
        if scheme not in ("stomp", "amqp"):
            options.update(settings.connector_options)
        # What is not the transport's or the wire format's is a property of the connector itself.
        attributes = {
            name: options.pop(name)
            for name in list(options)
            if name.startswith(("updateCluster", "rebalanceCluster"))
        }
        uri = connector_url(scheme, f"{HOST}:{port}", options, "&")
        add(connectors, "transportConnector", {"name": scheme, "uri": uri, **attributes})
