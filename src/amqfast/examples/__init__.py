"""Short programs to copy from. Each is installed as a command."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import amqfast
from amqfast.text import printable


def parser(description: str | None) -> argparse.ArgumentParser:
    """A command line with `--url`, to which an example adds its own options."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--url", help="the broker (default: AMQFAST_URL, or localhost:61616)")
    return arguments


@contextmanager
def program() -> Iterator[None]:
    """Decorates `main`: an error is one line, and Ctrl-C, SIGTERM or a closed pipe none."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        yield
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except amqfast.Error as error:
        sys.exit(f"error: {printable(error)}")
