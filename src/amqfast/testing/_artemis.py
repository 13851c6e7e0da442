"""Finds and configures ActiveMQ Artemis, by default as `artemis create` does."""

import hashlib
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from amqfast.testing._config import (
    SIMPLE_LOGGER,
    Site,
    add,
    connector_url,
    console_logging,
    installed_jars,
    release,
    split_pattern,
    write_properties,
    write_xml,
)
from amqfast.testing._downloads import distribution, jars
from amqfast.testing._jvm import Program, from_source
from amqfast.testing._keystores import STORE_PASSWORD, write_keystores
from amqfast.testing._settings import HOST, Rule, Settings, StrPath, Value

DEFAULT_VERSION = "2.40.0"
HOME_VARIABLE = "ARTEMIS_HOME"
# From this release on, the broker is put together from its modules, which have a new group.
FIRST_FROM_MODULES = (2, 50)

# Lines of the log.
STANDING_BY = r"AMQ221034"
PEER_LINKED = r"AMQ221027"

GUEST_ROLE = "amq"
JAAS = "org.apache.activemq.artemis.spi.core.security.jaas"
PERMISSIONS = {
    "read": ("consume", "browse"),
    "write": ("send",),
    "admin": (
        "createNonDurableQueue",
        "deleteNonDurableQueue",
        "createDurableQueue",
        "deleteDurableQueue",
        "createAddress",
        "deleteAddress",
    ),
    "manage": ("manage",),
}
CORE_SETTINGS: dict[str, Value] = {
    "max-redelivery-records": 1,
    "journal-type": "NIO",
    "journal-pool-files": 10,
    # `artemis create` measures the disk for this; without that, each stored send waits 3 ms.
    "journal-buffer-timeout": 100_000,
    # Not its 90%, at which a well-filled laptop would block every producer.
    "max-disk-usage": 100,
    "critical-analyzer-policy": "HALT",
}
MANAGEMENT_ADDRESS_SETTINGS: dict[str, Value] = {
    "dead-letter-address": "DLQ",
    "expiry-address": "ExpiryQueue",
    "redelivery-delay": 0,
    "max-size-bytes": -1,
    "message-counter-history-day-limit": 10,
    "address-full-policy": "PAGE",
    "auto-create-queues": True,
    "auto-create-addresses": True,
}
ADDRESS_SETTINGS: dict[str, Value] = {
    **MANAGEMENT_ADDRESS_SETTINGS,
    "auto-delete-queues": False,
    "auto-delete-addresses": False,
    "page-size-bytes": "10M",
    "max-size-messages": -1,
    "max-read-page-messages": -1,
    "max-read-page-bytes": "20M",
    "page-limit-bytes": -1,
    "page-limit-messages": -1,
}


def archive(version: str) -> Path:
    """The home directory of Apache's binary distribution."""
    coordinate = f"org.apache.activemq:apache-artemis:{version}:bin:zip:"
    return distribution(f"artemis-{version}", coordinate)


def ready_pattern(settings: Settings) -> str:
    """The log names the version, and says that the server is active, in either order."""
    return r"(?s)\A(?=.*AMQ221007).*AMQ221001:[^\n]* version (?P<version>\S+) "


def check(settings: Settings) -> None:
    classic_only = {
        "store": settings.store,
        "store_limit": settings.store_limit,
        "scheduler=False": not settings.scheduler,
        "statistics=False": not settings.statistics,
    }
    for option, asked in classic_only.items():
        if asked:
            raise ValueError(f"{option} is for Classic only")


def prepare(settings: Settings, site: Site) -> Program:
    """Write the broker's configuration, and say how to run it."""
    etc = site.directory / "etc"
    etc.mkdir(exist_ok=True)
    write_xml(_configuration(settings, site), etc / "broker.xml")
    write_properties(settings.properties, etc / "broker.properties")
    _write_logins(settings, etc)
    options = [*console_logging(etc), f"-Djava.security.auth.login.config={etc / 'login.config'}"]
    version = settings.version or DEFAULT_VERSION
    if settings.home or release(version) < FIRST_FROM_MODULES:
        return _from_distribution(settings.home or archive(version), etc, options)

    protocols = ["openwire", *sorted({"stomp", "amqp"}.intersection(settings.protocols))]
    names = ["server", *(f"{protocol}-protocol" for protocol in protocols)]
    coordinates = [f"org.apache.artemis:artemis-{name}:{version}" for name in names]
    modules = jars(f"artemis-{version}", [*coordinates, SIMPLE_LOGGER])
    compiler, main = from_source("StartArtemis")
    options.append("-Dbroker.properties=etc/broker.properties")
    return Program([*modules, *compiler], [*options, *main, (etc / "broker.xml").as_uri()])


def _from_distribution(home: StrPath, etc: Path, options: list[str]) -> Program:
    schema = "http://activemq.apache.org/schema"
    write_xml(Element("management-context", xmlns=schema), etc / "management.xml")
    bootstrap = Element("broker", xmlns=schema)
    add(bootstrap, "jaas-security", {"domain": "activemq"})
    add(bootstrap, "server", {"configuration": (etc / "broker.xml").as_uri()})
    write_xml(bootstrap, etc / "bootstrap.xml")
    (boot,) = installed_jars(home, "lib/artemis-boot.jar")
    places = [f"-Dartemis.home={boot.parent.parent}", f"-Dartemis.instance={etc.parent}"]
    return Program([boot], [*options, *places, "org.apache.activemq.artemis.boot.Artemis", "run"])


def _write_logins(settings: Settings, etc: Path) -> None:
    option = "org.apache.activemq.jaas"
    module = f'GuestLoginModule required {option}.guest.role="{GUEST_ROLE}"'
    if settings.users:
        files = f'{option}.properties.user="users" {option}.properties.role="roles"'
        module = f"PropertiesLoginModule required {files}"
        members = defaultdict(list)
        for user in settings.users:
            for group in user.groups:
                members[group].append(user.name)
        write_properties({user.name: user.password for user in settings.users}, etc / "users")
        write_properties({group: ",".join(members[group]) for group in members}, etc / "roles")
    (etc / "login.config").write_text(f"activemq {{ {JAAS}.{module}; }};\n")


def _configuration(settings: Settings, site: Site) -> Element:
    root = Element("configuration", xmlns="urn:activemq")
    core = add(root, "core", {"xmlns": "urn:activemq:core"})
    values: dict[str, Value] = {"name": settings.name, **CORE_SETTINGS}
    for store in ("paging", "bindings", "journal", "large-messages"):
        values[f"{store}-directory"] = str(site.data / store)
    if settings.memory_limit:
        values["global-max-size"] = settings.memory_limit
    _add_values(core, values | dict(settings.attributes))
    _add_acceptors(core, settings, site)
    _add_security(core, settings)
    _add_addresses(core, settings)
    if settings.advisories == "all":
        _add_notifications(core)
    if settings.shared_store:
        add(core, "ha-policy/shared-store/primary")
    if settings.peers:
        _add_cluster(core, settings)
    return root


def _add_values(parent: Element, values: dict[str, Value]) -> None:
    for tag, value in values.items():
        add(parent, tag, value=value)


def _add_acceptors(core: Element, settings: Settings, site: Site) -> None:
    acceptors = add(core, "acceptors")
    for scheme, port in site.ports.items():
        options: dict[str, Value] = {"tcpSendBufferSize": 2**20, "tcpReceiveBufferSize": 2**20}
        if scheme == "ssl" and settings.tls:
            stores = write_keystores(settings.tls, site.directory)
            options |= {"sslEnabled": True, "needClientAuth": "trustStore" in stores}
            for name, path in stores.items():
                options |= {f"{name}Path": path.name, f"{name}Password": STORE_PASSWORD}
        if scheme in ("stomp", "amqp"):
            options["protocols"] = scheme.upper()
        else:
            options["supportAdvisory"] = bool(settings.advisories)
            options["suppressInternalManagementObjects"] = False
            options.update(settings.connector_options)
        add(acceptors, "acceptor", {"name": scheme}, connector_url("tcp", port, options, ";"))


def _match(pattern: str) -> str:
    kind, name = split_pattern(pattern)
    if kind.startswith("temp"):
        raise ValueError(f"Artemis can't tell {pattern} by name: temporary ones fall under '>'")
    return name.replace(">", "#")


def _add_security(core: Element, settings: Settings) -> None:
    everyone = [group for user in settings.users for group in user.groups] or [GUEST_ROLE]
    rules = settings.rules or [Rule(">", **dict.fromkeys(PERMISSIONS, everyone))]
    # A queue and a topic of one name are one address.
    granted: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for rule in rules:
        for right in PERMISSIONS:
            granted[_match(str(rule.destination))][right].update(getattr(rule, right))
    security = add(core, "security-settings")
    for match, rights in granted.items():
        setting = add(security, "security-setting", {"match": match})
        for right, groups in rights.items():
            for permission in PERMISSIONS[right] if groups else ():
                add(setting, "permission", {"type": permission, "roles": ",".join(sorted(groups))})


def _add_addresses(core: Element, settings: Settings) -> None:
    policies = {"activemq.management#": MANAGEMENT_ADDRESS_SETTINGS, "#": ADDRESS_SETTINGS}
    if settings.fail_when_full:
        policies["#"] = ADDRESS_SETTINGS | {"address-full-policy": "FAIL"}
    for pattern, values in settings.policies.items():
        policies[_match(pattern)] = {**policies.get(_match(pattern), {}), **values}
    entries = add(core, "address-settings")
    for match, policy in policies.items():
        _add_values(add(entries, "address-setting", {"match": match}), policy)
    addresses = add(core, "addresses")
    for name in ("DLQ", "ExpiryQueue"):
        add(add(addresses, "address", {"name": name}), "anycast/queue", {"name": name})


def _add_notifications(core: Element) -> None:
    name = "org.apache.activemq.artemis.core.server.plugin.impl.NotificationActiveMQServerPlugin"
    plugin = add(core, "broker-plugins/broker-plugin", {"class-name": name})
    for subject in ("CONNECTION", "ADDRESS", "DELIVERED", "EXPIRED"):
        add(plugin, "property", {"key": f"SEND_{subject}_NOTIFICATIONS", "value": True})


def _add_cluster(core: Element, settings: Settings) -> None:
    # The same on every node, and no easier to guess than the users' passwords.
    secret = hashlib.sha256("".join(user.password for user in settings.users).encode()).hexdigest()
    _add_values(core, {"cluster-user": "amqfast-cluster", "cluster-password": secret})
    connectors = add(core, "connectors")
    add(connectors, "connector", {"name": "self"}, f"tcp://{HOST}:{settings.port}")
    cluster = add(core, "cluster-connections/cluster-connection", {"name": "cluster"})
    _add_values(cluster, {"connector-ref": "self", "retry-interval": 200, "max-hops": 1})
    static = add(cluster, "static-connectors")
    for index, url in enumerate(settings.peers):
        add(connectors, "connector", {"name": f"peer{index}"}, url)
        add(static, "connector-ref", value=f"peer{index}")
