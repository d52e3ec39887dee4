"""The `frit` command."""

from importlib import import_module

import click

# Command -> its module, which is imported only when it is asked for, so that `frit run` starts soon.
_COMMANDS = {"run": "run", "doctor": "doctor.command", "build": "bundling", "cache": "caching"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"frit._cli.{_COMMANDS[cmd_name]}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Runs array programs unchanged, fused and compiled for the GPU or the CPU."""
