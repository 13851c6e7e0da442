"""How a command ends: its exit code, and at most one line about why."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

import amqfast
from amqfast.cli._output import flush, note, prepare_streams


class Exit(IntEnum):
    """The exit codes, which docs/commands.md promises."""

    OK = 0
    FAILED = 1
    USAGE = 2
    UNREACHABLE = 3
    DENIED = 4
    UNSUPPORTED = 5
    INCOMPLETE = 6
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143


class Failure(Exception):
    """Ends the command with one line on stderr."""

    def __init__(self, message: str, code: Exit = Exit.FAILED) -> None:
        super().__init__(message)
        self.code = code


_CODES: tuple[tuple[tuple[type[Exception], ...], Exit], ...] = (
    ((amqfast.AuthenticationError, amqfast.PermissionDenied), Exit.DENIED),
    ((amqfast.ConnectError, amqfast.ConnectionLost, amqfast.Timeout), Exit.UNREACHABLE),
    ((amqfast.InvalidURL, amqfast.InvalidSelector), Exit.USAGE),
    ((amqfast.Unsupported, amqfast.AdvisoriesUnavailable), Exit.UNSUPPORTED),
)


def code_for(error: Exception) -> Exit:
    """The exit code that an error stands for."""
    if isinstance(error, Failure):
        return error.code
    return next((code for kinds, code in _CODES if isinstance(error, kinds)), Exit.FAILED)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put around the imports that an extra provides, inside the command's function."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Failure(f'{error.name} is missing: pip install "amqfast[{extra}]"') from error


def exit_code_of(group: click.Group) -> int:
    """Run the command line. SIGTERM unwinds the command as Ctrl-C does."""
    interrupted = Exit.INTERRUPTED

    def terminate(number: int, frame: object) -> None:
        nonlocal interrupted
        interrupted = Exit.TERMINATED
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, terminate)
    prepare_streams()
    try:
        _run(group)
        flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Exit.USAGE
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f" (see {context.command_path} --help)" if context else ""
        note(f"error: {error.format_message()}{hint}")
        return error.exit_code
    except (KeyboardInterrupt, click.Abort):
        return interrupted
    except BrokenPipeError:
        return Exit.PIPE_CLOSED
    except (Failure, amqfast.Error, OSError) as error:
        note(f"error: {error}")
        return code_for(error)
    finally:
        _settle_stdout()
    return Exit.OK


def _run(group: click.Group) -> None:
    # Not group.main(): on Ctrl-C and a closed pipe, that prints and picks exit codes of its own.
    if instruction := os.environ.get("_AMQFAST_COMPLETE"):
        from click.shell_completion import shell_complete

        code = shell_complete(group, {}, "amqfast", "_AMQFAST_COMPLETE", instruction)
        raise click.exceptions.Exit(code)
    with group.make_context("amqfast", sys.argv[1:]) as context:
        group.invoke(context)


def _settle_stdout() -> None:
    """Otherwise Python complains at exit about output that it can't write."""
    try:
        flush()
    except (OSError, KeyboardInterrupt):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
