"""What can be asked of a test broker."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Literal

from amqfast.destinations import Destination

Kind = Literal["classic", "artemis"]
Protocol = Literal["stomp", "amqp", "nio"]
StrPath = str | PathLike[str]
Value = str | int | float | bool

HOST = "127.0.0.1"


@dataclass(frozen=True)
class User:
    """A login. `groups` are what a `Rule` names."""

    name: str
    password: str = field(repr=False)
    groups: Sequence[str] = ("users",)


@dataclass(frozen=True)
class Rule:
    """The groups that may use the destinations matching a pattern, such as `queue://orders.>`.

    `admin` creates and deletes destinations. `manage` is Artemis's right to send management
    requests; Classic has no such notion.
    """

    destination: str | Destination
    _: KW_ONLY
    read: Sequence[str] = ()
    write: Sequence[str] = ()
    admin: Sequence[str] = ()
    manage: Sequence[str] = ()


@dataclass(frozen=True)
class TLS:
    """PEM files for a TLS connector.

    Without `key`, the certificate's file holds the key too. With `client_ca`, clients must show a
    certificate that it has signed.
    """

    certificate: StrPath
    key: StrPath | None = None
    client_ca: StrPath | None = None


@dataclass(frozen=True)
class JDBC:
    """A database as Classic's store: PostgreSQL at `url`, or else an H2 server started for it."""

    url: str | None = field(default=None, repr=False)
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    table_prefix: str = ""


@dataclass(eq=False, repr=False)
class Settings:
    """The arguments of `Broker`, which describes them."""

    kind: Kind = "classic"
    _: KW_ONLY
    version: str | None = None
    home: StrPath | None = None
    name: str = "localhost"
    port: int = 0
    data_dir: StrPath | None = None
    users: Sequence[User] = ()
    rules: Sequence[Rule] = ()
    tls: TLS | None = None
    protocols: Sequence[Protocol] = ()
    advisories: bool | Literal["all"] | None = None
    policies: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    attributes: Mapping[str, Value] = field(default_factory=dict)
    connector_options: Mapping[str, Value] = field(default_factory=dict)
    properties: Mapping[str, Value] = field(default_factory=dict)
    memory_limit: int | None = None
    store_limit: int | None = None
    fail_when_full: bool = False
    scheduler: bool = True
    statistics: bool = True
    store: JDBC | None = None
    shared_store: bool = False
    peers: Sequence[str] = ()
    full_jit: bool = False
    heap: str = "512m"
    java_options: Sequence[str] = ()
    timeout: float = 120
