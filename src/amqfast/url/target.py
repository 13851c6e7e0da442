"""What a URL says. Durations are seconds; `None` leaves the choice to the client."""

from typing import Any, NamedTuple


class Endpoint(NamedTuple):
    """One broker address, with its socket and wire options."""

    host: str
    port: int
    tls: bool
    verify_host_name: bool = True
    connect_timeout: float | None = None
    tcp_no_delay: bool = True
    keep_alive: bool = False
    socket_buffer_size: int | None = None
    version: int = 12
    tight: bool = True
    cache: bool = True
    cache_size: int = 1024
    stack_trace: bool = False
    inactivity_timeout: float | None = None  # 0 switches the monitor off
    max_frame_size: int | None = None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        """The address with its scheme, without options or credentials."""
        return f"{'ssl' if self.tls else 'tcp'}://{self}"


class Target(NamedTuple):
    """A whole URL: where to connect, as whom, and how to behave."""

    endpoints: tuple[Endpoint, ...]
    username: str | None = None
    password: str | None = None
    client_id: str | None = None

    failover: bool = False
    randomize: bool = True
    priority_backup: bool = False  # the first endpoint is the preferred one
    initial_delay: float = 0.01
    max_delay: float = 5.0
    backoff: float = 2.0
    max_attempts: int | None = None
    startup_attempts: int | None = None
    send_timeout: float | None = None
    follow_cluster: bool = True
    rebalance: bool = True
    nested: tuple[tuple[str, Any], ...] = ()  # Endpoint fields for the addresses a cluster pushes

    prefetch_queue: int | None = None
    prefetch_topic: int | None = None
    prefetch_durable: int | None = None
    prefetch_browser: int | None = None
    compress: bool = False
    always_sync_send: bool = False
    producer_window: int | None = None
    close_timeout: float | None = None
    dispatch_async: bool = True
    exclusive: bool = False
    retroactive: bool = False
    check_expiry: bool = True
    redelivery: dict[str, Any] = {}  # noqa: RUF012 (`parse` gives each target its own)

    ignored: tuple[str, ...] = ()  # options that were accepted and have no effect

    def __repr__(self) -> str:
        shown = self._replace(password=self.password and "***")._asdict()
        return f"Target({', '.join(f'{name}={value!r}' for name, value in shown.items())})"
