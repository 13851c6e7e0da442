"""The `amqfast` logger. Importing `logging` takes longer than connecting, so it waits its turn."""

import sys


def info(text: str, *values: object) -> None:
    # A program that hasn't imported logging has no handler that wants this level.
    if "logging" in sys.modules:
        _log(20, text, values)


def warning(text: str, *values: object) -> None:
    _log(30, text, values)


def error(text: str, *values: object, cause: BaseException | None = None) -> None:
    _log(40, text, values, cause)


def _log(
    level: int, text: str, values: tuple[object, ...], cause: BaseException | None = None
) -> None:
    import logging

    shown = (_printable(value) if not isinstance(value, int | float) else value for value in values)
    logging.getLogger("amqfast").log(level, text, *shown, exc_info=cause, stacklevel=3)


def _printable(value: object) -> str:
    """Names and causes are other people's text, and logs end up on terminals."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(value))
