"""Finds and configures ActiveMQ Classic."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from amqfast.testing._config import (
    SIMPLE_LOGGER,
    Site,
    add,
    connector_url,
    console_logging,
    installed_jars,
    release,
    split_pattern,
    write_xml,
)
from amqfast.testing._database import DRIVERS, driver_jars, product
from amqfast.testing._downloads import jars
from amqfast.testing._jvm import Program, from_source
from amqfast.testing._keystores import STORE_PASSWORD, write_keystores
from amqfast.testing._settings import Settings, StrPath, Value

DEFAULT_VERSION = "6.3.3"
HOME_VARIABLE = "ACTIVEMQ_HOME"
MODULE = "org.apache.activemq:activemq"

# Lines of the log.
STANDING_BY = r"is locked by another server|Attempting to acquire the exclusive lock"
PEER_LINKED = r"Network connection between .* has been established"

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
    "advisoryForFastProducers",
    "advisoryForSlowConsumers",
    "advisoryWhenFull",
    "sendAdvisoryIfNoConsumers",
)
RETRY_MILLISECONDS = 200
# Logins need only its classes for a user and a group, which suit every release.
PRINCIPALS = f"{MODULE}-jaas:5.19.1"
CONNECTION_POOL = "org.apache.commons:commons-dbcp2:2.13.0"


def modules(version: str) -> list[Path]:
    """The jars of a broker, which include Apache's client."""
    coordinates = [f"{MODULE}-{name}:{version}" for name in ("spring", "kahadb-store")]
    coordinates += ["org.springframework:spring-context:MANAGED", SIMPLE_LOGGER]
    return jars(f"activemq-{version}", coordinates)


def _optional_modules(settings: Settings, version: str) -> Iterator[Path]:
    if settings.users:
        yield from jars("activemq-jaas", [PRINCIPALS], transitive=False)
    wanted = {
        "jdbc-store": settings.store,
        "stomp": "stomp" in settings.protocols,
        "amqp": "amqp" in settings.protocols,
    }
    for name in filter(wanted.get, wanted):
        # Only AMQP needs anything that the broker has not brought already.
        coordinate = f"{MODULE}-{name}:{version}"
        yield from jars(f"activemq-{name}-{version}", [coordinate], transitive=name == "amqp")


def ready_pattern(settings: Settings) -> str:
    """The broker's own line comes before it has made its first topics; StartClassic's, after."""
    if settings.home:
        return r"Apache ActiveMQ (?P<version>\S+) \(.*\) started"
    return r"ActiveMQ (?P<version>\S+) is ready"


def check(settings: Settings) -> None:
    if settings.properties:
        raise ValueError("properties are Artemis's; for Classic, use attributes and policies")
    if settings.store and settings.store.url:
        product(settings.store.url)


def prepare(settings: Settings, site: Site) -> Program:
    """Write the broker's configuration, and say how to run it."""
    if settings.home:
        console = "lib/activemq-console*.jar"
        class_path = installed_jars(settings.home, console, "lib/*.jar", "lib/optional/*.jar")
        main = ["org.apache.activemq.console.command.ShellCommand", "start"]
        version = _installed_version(settings.home)
    else:
        version = settings.version or DEFAULT_VERSION
        class_path = [*modules(version), *_optional_modules(settings, version)]
        compiler, main = from_source("StartClassic")
        class_path += compiler
    if site.database and site.database.url:
        class_path += jars("dbcp", [CONNECTION_POOL]) + driver_jars(product(site.database.url))
    write_xml(_beans(settings, site, version), site.directory / "activemq.xml")
    options = console_logging(site.directory)
    return Program(class_path, [*options, *main, "xbean:activemq.xml?validate=false"])


def _installed_version(home: StrPath) -> str:
    client = installed_jars(home, "lib/activemq-client*.jar")[0]
    with ZipFile(client) as jar:
        return jar.read("org/apache/activemq/version.txt").decode()


def _beans(settings: Settings, site: Site, version: str) -> Element:
    beans = Element("beans", xmlns=BEANS)
    attributes = {
        "xmlns": CORE,
        "brokerName": settings.name,
        "dataDirectory": str(site.data),
        "useJmx": False,
        "advisorySupport": settings.advisories is not False,
        "schedulerSupport": settings.scheduler,
        # By default it is under the broker's name, where a standby would not look.
        "schedulerDirectory": str(site.data / "scheduler"),
        **settings.attributes,
    }
    broker = add(beans, "broker", attributes)
    _add_policies(broker, settings, version)
    _add_plugins(broker, settings)
    _add_store(beans, broker, site)
    _add_limits(broker, settings)
    _add_connectors(broker, settings, site)
    _add_peers(broker, settings)
    return beans


def _add_policies(broker: Element, settings: Settings, version: str) -> None:
    policies: dict[tuple[str, str], dict[str, Value]] = {("topic", ">"): {}}
    everywhere: dict[str, Value] = {}
    if settings.advisories == "all":
        everywhere = dict.fromkeys(OPTIONAL_ADVISORIES, True)
        if release(version) >= (5, 18):
            everywhere["advisoryForDispatched"] = True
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
            login = {"username": user.name, "password": _literal(user.password)}
            add(users, "authenticationUser", {**login, "groups": ",".join(user.groups)})


def _literal(password: str) -> str:
    """Spring would evaluate `#{...}`."""
    return password.replace("#{", "#{'#'}{")


def _add_store(beans: Element, broker: Element, site: Site) -> None:
    retry = {"lockAcquireSleepInterval": RETRY_MILLISECONDS}
    database = site.database
    if not (database and database.url):
        store = add(broker, "persistenceAdapter/kahaDB", {"directory": str(site.data / "kahadb")})
        add(store, "locker/shared-file-locker", retry)
        return
    store = add(broker, "persistenceAdapter/jdbcPersistenceAdapter", {"dataSource": "#database"})
    add(store, "locker/database-locker", retry)
    add(store, "statements/statements", {"tablePrefix": database.table_prefix})
    pool = add(
        beans, "bean", {"id": "database", "class": "org.apache.commons.dbcp2.BasicDataSource"}
    )
    properties = {
        "driverClassName": DRIVERS[product(database.url)][1],
        "url": database.url,
        "username": database.username,
        "password": database.password,
    }
    for name, value in properties.items():
        if value is not None:
            add(pool, "property", {"name": name, "value": _literal(value)})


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
            context = {name: path.name for name, path in stores.items()}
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
        uri = connector_url(scheme, port, options, "&")
        add(connectors, "transportConnector", {"name": scheme, "uri": uri, **attributes})


def _add_peers(broker: Element, settings: Settings) -> None:
    if not settings.peers:
        return
    retry = f"useExponentialBackOff=false&initialReconnectDelay={RETRY_MILLISECONDS}"
    attributes = {"uri": f"static:({','.join(settings.peers)})?{retry}"}
    if settings.users:
        first = settings.users[0]
        attributes |= {"userName": first.name, "password": _literal(first.password)}
    add(broker, "networkConnectors/networkConnector", attributes)
