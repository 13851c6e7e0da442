"""JDBC drivers, and an H2 server for a store that needs no installed database."""

import secrets
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from amqfast.testing._downloads import jars
from amqfast.testing._jvm import Program
from amqfast.testing._process import Server, reserve_port
from amqfast.testing._settings import HOST, JDBC

DRIVERS = {
    "h2": ("com.h2database:h2:2.3.232", "org.h2.Driver"),
    "postgresql": ("org.postgresql:postgresql:42.7.7", "org.postgresql.Driver"),
}


def product(url: str) -> str:
    """`jdbc:postgresql://host/db` gives `postgresql`."""
    for name in DRIVERS:
        if url.startswith(f"jdbc:{name}:"):
            return name
    raise ValueError("the store's URL must start with jdbc:postgresql: or jdbc:h2:")


def driver_jars(name: str) -> list[Path]:
    return jars(name, [DRIVERS[name][0]], transitive=False)


def start_h2(store: JDBC, directory: Path, data: Path, resources: ExitStack) -> JDBC:
    """Serve a database from `data` until `resources` are closed, and say how to reach it."""
    port = reserve_port(resources)
    # H2 runs code for whoever may open a database, so it serves just one, under a secret name.
    key = secrets.token_hex(16)
    arguments = [f"-Dh2.bindAddress={HOST}", "org.h2.tools.Server", "-tcp", "-tcpPort", str(port)]
    arguments += ["-ifNotExists", "-key", key, str(data / "h2")]
    program = Program(driver_jars("h2"), arguments)
    server = Server("H2", program.command(), directory, directory / "h2.log")
    resources.callback(server.kill)
    server.wait_for("TCP server running", timeout=60)
    return replace(
        store,
        url=f"jdbc:h2:tcp://{HOST}:{port}/{key};WRITE_DELAY=0",
        username=store.username or "amqfast",
        password=store.password or "amqfast",
    )
