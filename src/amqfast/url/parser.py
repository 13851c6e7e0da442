"""From the text of a URL to a `Target`.

A password with an unescaped `,`, `?` or `&` spills into other parts of the URL, so errors quote
no address and no value, and an unknown option's name only where it can't be such a spill.
"""

from contextlib import suppress
from typing import Any

from amqfast.errors import InvalidURL
from amqfast.url import options
from amqfast.url.target import Endpoint, Target

MAX_LENGTH = 65536
MAX_ENDPOINTS = 256

_PLAIN = ("tcp", "nio", "auto", "auto+nio")
_TLS = ("ssl", "nio+ssl", "auto+ssl", "auto+nio+ssl")
_OTHER_PROTOCOLS = ("amqp", "amqps", "stomp", "mqtt", "mqtts", "ws", "wss", "http", "https")
_JAVA_ONLY = ("vm", "peer", "udp", "multicast", "discovery", "fanout", "static")
_KNOWN = dict.fromkeys([*options.ENDPOINT, *options.TARGET, *options.REDELIVERY, *options.IGNORED])
_ESCAPE_HINT = "in a password, write ? & , ( ) as %3F %26 %2C %28 %29"
_JAVA_REDELIVERY_BACKOFF = 5.0


def parse(text: str) -> Target:
    """Parse a broker URL, or raise `InvalidURL` with the cause."""
    try:
        return _parse(text)
    except ValueError as error:
        cause = str(error)
    raise InvalidURL(f"invalid broker URL: {cause}")  # out here, it has no context that holds text


def parse_cluster(text: str, target: Target) -> tuple[Endpoint, ...]:
    """The usable addresses among the comma-separated URLs that a broker pushed.

    Their options come from `target`, never from the broker, and none is plain if `target` uses TLS.
    """
    if len(text) > MAX_LENGTH:
        return ()
    own = {endpoint.url: endpoint for endpoint in target.endpoints}
    needs_tls = any(endpoint.tls for endpoint in target.endpoints)
    found: dict[str, Endpoint] = {}
    for url in text.split(",")[:MAX_ENDPOINTS]:
        with suppress(ValueError):
            pushed, _ = _address(url.partition("?")[0])
            if pushed.tls or not needs_tls:
                found[pushed.url] = own.get(pushed.url) or _tuned(pushed, dict(target.nested))
    return tuple(found.values())


def _parse(text: str) -> Target:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH} characters")
    text = _tidy(text)
    scheme, _, rest = text.partition(":")
    failover = scheme.rstrip().lower() == "failover"
    members, query = _split(rest.strip().removeprefix("//") if failover else text, failover)

    # An @ among the options, other than a user name's, may end a password that holds a ?.
    settings = _Settings("@" in text.partition("?")[2].lower().partition("jms.username=")[0])
    addresses = []
    for member in members:
        address, _, own_query = member.partition("?")
        endpoint, login = _address(address)
        settings.log_in(login)
        addresses.append((endpoint, settings.add(own_query)))
    shared = settings.add(query)
    endpoints = [_tuned(endpoint, shared | own) for endpoint, own in addresses]
    return settings.target(list(dict.fromkeys(endpoints)), failover, shared)


def _tidy(text: str) -> str:
    """Drop what comes along when a URL is copied from a page or a configuration file."""
    text = text.strip().strip("\ufeff\u200b").strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1].strip()
    if "\\://" in text:  # as Java writes .properties files
        text = text.replace("\\:", ":").replace("\\=", "=")
    return text


def _split(text: str, failover: bool) -> tuple[list[str], str]:
    """The addresses, each with its own query, and the query that they share."""
    head, _, query = text.partition("?")
    if text.startswith("("):
        inside, closed, tail = text[1:].partition(")")
        if "(" in inside:
            raise ValueError(f"lists of addresses can't be nested; {_ESCAPE_HINT}")
        if not closed:
            raise ValueError("the closing parenthesis is missing")
        between, _, query = tail.partition("?")
        if between.strip().strip("/"):
            raise ValueError("only ? and options may follow the closing parenthesis")
        members = inside.split(",")
    elif "," in text and text.count("://") > 1 and "://" in text.partition(",")[2]:
        members, query = text.split(","), ""
    elif failover or "," in head.rpartition("@")[2]:
        members = head.split(",")
    else:
        members = [head]
    members = [member for member in members if member.strip()]
    if not members:
        raise ValueError("it names no broker; try tcp://localhost:61616")
    if len(members) > MAX_ENDPOINTS:
        raise ValueError(f"it names more than {MAX_ENDPOINTS} brokers")
    if len(members) > 1 and any("@" in m.partition("?")[0] and "://" not in m for m in members):
        raise ValueError(f"in a list, an address with a login needs its scheme; {_ESCAPE_HINT}")
    return members, query


def _address(text: str) -> tuple[Endpoint, dict[str, str]]:
    """Parse `scheme://user:password@host:port`."""
    scheme, separator, rest = text.partition("://")
    tls = _uses_tls(scheme.strip().lower()) if separator else False
    userinfo, _, location = (rest if separator else text).strip().rpartition("@")
    username, _, password = userinfo.partition(":")
    login = {"username": options.unescape(username), "password": options.unescape(password)}

    location = location.strip().rstrip("/")
    if "/" in location:
        raise ValueError("expected scheme://host:port, with no path")
    if location.startswith("["):
        host, closed, port = location[1:].partition("]")
        if not closed or port[:1] not in ("", ":"):
            raise ValueError("expected an IPv6 address like [::1]:61616")
        host, port = _ipv6(host), port[1:]
    elif location.count(":") > 1:
        raise ValueError("expected host:port; an IPv6 address goes in brackets, like [::1]:61616")
    else:
        host, _, port = location.partition(":")
        host = _host_name(host.strip().lower())
    return Endpoint(host, _port(port.strip(), tls), tls), login


def _uses_tls(scheme: str) -> bool:
    if scheme in _PLAIN or scheme in _TLS:
        return scheme in _TLS
    if scheme.partition("+")[0] in _OTHER_PROTOCOLS:
        raise ValueError(
            f"{scheme.partition('+')[0]} is another protocol; use the broker's OpenWire address, "
            "usually tcp://HOST:61616 or ssl://HOST:61617"
        )
    named = f" {scheme!r}" if scheme in _JAVA_ONLY else ""
    raise ValueError(f"unsupported scheme{named}; use tcp://, ssl:// or failover:(...)")


def _host_name(host: str) -> str:
    if not host:
        raise ValueError("the host is missing")
    labels = host.removesuffix(".").split(".")
    if len(host) > 254 or not all(
        len(label) < 64 and label.replace("-", "a").replace("_", "a").isalnum() for label in labels
    ):
        raise ValueError("a host name takes letters, digits, - and _, with a dot between its parts")
    return host


def _ipv6(host: str) -> str:
    from ipaddress import IPv6Address

    try:
        return str(IPv6Address(host.replace("%25", "%", 1)))
    except ValueError:
        raise ValueError("what is in brackets is not an IPv6 address") from None


def _port(text: str, tls: bool) -> int:
    if not text:
        return 61617 if tls else 61616
    if not (text.isascii() and text.isdigit() and len(text) < 6 and 0 < int(text) < 65536):
        hint = "" if text.isdigit() else f"; options follow a ?, and {_ESCAPE_HINT}"
        raise ValueError(f"the port must be a number from 1 to 65535{hint}")
    return int(text)


def _tuned(endpoint: Endpoint, fields: dict[str, Any]) -> Endpoint:
    if not fields.pop("monitored", True):
        fields["inactivity_timeout"] = 0.0
    return endpoint._replace(**fields)


class _Settings:
    """Collects the options that concern the whole connection, wherever in the URL they stand."""

    def __init__(self, may_hold_password: bool) -> None:
        self.may_hold_password = may_hold_password
        self.fields: dict[str, Any] = {}
        self.redelivery: dict[str, Any] = {}
        self.ignored: dict[str, None] = {}

    def log_in(self, login: dict[str, str]) -> None:
        for field, value in login.items():
            if value and self.fields.setdefault(field, value) != value:
                raise ValueError(f"it gives more than one {field}")

    def add(self, query: str) -> dict[str, Any]:
        """Take in a query, and return the `Endpoint` fields that it sets."""
        items = [
            (options.spelling(name[7:] if name[:7].lower() == "nested." else name), value)
            for name, value in options.pairs(query)
        ]
        endpoint: dict[str, Any] = {}
        for index, (name, value) in enumerate(items):
            if name in options.ENDPOINT:
                endpoint |= options.read(options.ENDPOINT, name, value)
            elif name in ("jms.userName", "jms.password"):
                self.log_in(options.read(options.TARGET, name, value))
            elif name in options.TARGET:
                self.fields |= options.read(options.TARGET, name, value)
            elif name in options.REDELIVERY:
                self.redelivery |= options.read(options.REDELIVERY, name, value)
            elif name in _KNOWN:
                self.ignored[name] = None
            else:
                raise ValueError(_unknown_option(items, index, self.may_hold_password))
        return endpoint

    def target(self, endpoints: list[Endpoint], failover: bool, shared: dict[str, Any]) -> Target:
        fields = self.fields
        if not fields.pop("exponential", True):
            fields["backoff"] = 1.0
        if not fields.pop("redirects", True):
            fields["rebalance"] = False
        if (prefetch := fields.pop("prefetch", None)) is not None:
            for kind in ("queue", "topic", "durable", "browser"):
                fields.setdefault(f"prefetch_{kind}", prefetch)
        if urls := fields.pop("priority_urls", None):
            preferred = {_address(url.partition("?")[0])[0].url for url in urls.split(",")}
            endpoints.sort(key=lambda endpoint: endpoint.url not in preferred)
        return Target(
            tuple(endpoints),
            client_id=fields.pop("client_id", None) or None,
            failover=failover,
            nested=tuple(shared.items()),
            redelivery=self._redelivery_policy(),
            ignored=tuple(self.ignored),
            **fields,
        )

    def _redelivery_policy(self) -> dict[str, Any]:
        policy = self.redelivery
        multiplier = policy.pop("backoff", _JAVA_REDELIVERY_BACKOFF)
        if "exponential" in policy:  # in Java, the multiplier alone has no effect
            policy["backoff"] = multiplier if policy.pop("exponential") else 1.0
        if "later_delay" in policy:
            later = policy.pop("later_delay")
            policy["delay"] = policy.get("delay") or later
        if policy.get("max_delay", 0) is None:
            del policy["max_delay"]
        return policy


def _unknown_option(items: list[tuple[str, str]], index: int, may_hold_password: bool) -> str:
    name = items[index][0]
    hint = options.suggestion(name, _KNOWN)
    follows_password = any(earlier == "jms.password" for earlier, _ in items[:index])
    if follows_password or may_hold_password or "password" in name.lower():
        return f"option number {index + 1} is unknown{hint or f'; {_ESCAPE_HINT}'}"
    return f"unknown option {name[:80]!r}{hint}"
