"""A server process that logs to a file and dies with this one."""

import re
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from amqfast.testing._errors import BrokerUnavailable
from amqfast.testing._settings import HOST

STOP_TIMEOUT = 30
TAIL_LINES = 25


def reserve_port(resources: ExitStack, port: int = 0) -> int:
    """Check that `port` is free, or pick one; on Linux, keep it until `resources` are closed."""
    holder = resources.enter_context(socket.socket())
    if sys.platform != "win32":
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        holder.bind((HOST, port))
    except (OSError, OverflowError) as error:
        raise BrokerUnavailable(f"Can't listen on {HOST}:{port}: {error}") from None
    port = int(holder.getsockname()[1])
    # Linux lets the server listen beside this socket, and meanwhile gives the port to nobody else.
    if sys.platform != "linux":
        holder.close()
    return port


class Server:
    """Runs `command` in `directory`, which is deleted if this process dies first."""

    def __init__(self, title: str, command: Sequence[str], directory: Path, log: Path) -> None:
        self._title = title
        self._log = log
        # Sessions of their own: Ctrl-C must reach the clients before the server goes.
        with log.open("ab") as output:
            self._log_start = output.tell()
            self._process = subprocess.Popen(
                command,
                cwd=directory,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            script = Path(__file__).with_name("_watchdog.py")
            self._watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", script, str(self._process.pid), directory],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def pid(self) -> int | None:
        if self._process.poll() is None:
            return self._process.pid
        self.kill()  # or the watchdog would guard an id that may be given out again
        return None

    def wait(self) -> int:
        status = self._process.wait()
        self.kill()
        return status

    def wait_for(self, pattern: str, timeout: float, times: int = 1) -> re.Match[str]:
        """Wait until `pattern` is found that many times in the log of this run."""
        deadline = time.monotonic() + timeout
        while True:
            if self.pid is None:
                raise self._failure(f"exited with status {self._process.returncode}")
            matches = list(re.finditer(pattern, self._output()))
            if len(matches) >= times:
                return matches[0]
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready after {timeout:g} s")
            time.sleep(0.02)

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(STOP_TIMEOUT)
        except subprocess.TimeoutExpired:
            raise self._failure(f"was killed, having not stopped in {STOP_TIMEOUT} s") from None
        finally:
            self.kill()

    def kill(self) -> None:
        for process in (self._process, self._watchdog):
            with process:
                process.kill()

    def _output(self) -> str:
        with self._log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def _failure(self, what: str) -> BrokerUnavailable:
        # Stack frames and repeats would push the cause out of sight.
        lines = [line[:500] for line in self._output().splitlines() if not line.startswith("\t")]
        tail = "\n".join(list(dict.fromkeys(lines))[-TAIL_LINES:])
        return BrokerUnavailable(f"{self._title} {what}. The end of its log:\n{tail}")
