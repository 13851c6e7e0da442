"""The `amqfast` command. Each subcommand is `command` in the module of its name, loaded on use.

Subcommands share `_options` (connecting, confirming), `_output` (tables, JSON Lines, notes) and
`_exits` (exit codes). To fail, they raise `Failure` or let an `amqfast.Error` through.
"""

from importlib import import_module

import click

from amqfast import __version__
from amqfast.cli._exits import exit_code_of

_SUMMARIES = {
    "demo": "Start a broker and show advisories at work.",
    "broker": "Run a real broker on this machine.",
    "watch": "Print a broker's events as they happen.",
    "top": "Show who is connected and what they do, live.",
    "doctor": "Check a broker, and which events it will send.",
    "metrics": "Serve a broker's state to Prometheus.",
    "send": "Send messages from arguments, files or a pipe.",
    "receive": "Consume messages and write them out.",
    "browse": "Show, export or summarise a queue without consuming.",
    "move": "Move messages to a queue, or back where they came from.",
    "queues": "List queues.",
    "subscriptions": "List durable subscriptions.",
    "manage": "Count, remove and purge messages; call management operations.",
}


class _LazyGroup(click.Group):
    """Holds placeholders, which are enough for help and for completing a command's name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, placeholder, rest = super().resolve_command(ctx, args)
        return name, placeholder and import_module(f"{__name__}.{name}").command, rest


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, summary in _SUMMARIES.items()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="amqfast %(version)s")
def group() -> None:
    """See and mend ActiveMQ Classic and Artemis through their OpenWire port.

    \b
    Examples:
      amqfast demo
      amqfast watch --url tcp://localhost:61616
      amqfast send orders hello

    \b
    AMQFAST_URL, AMQFAST_USERNAME and AMQFAST_PASSWORD say where to connect and as whom.
    For completion in bash: eval "$(_AMQFAST_COMPLETE=bash_source amqfast)"
    """


def main() -> None:
    """The entry point."""
    raise SystemExit(exit_code_of(group))
