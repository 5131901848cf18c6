"""The `challenge-platform` command.

Each module in `commands` lists its own in `COMMANDS`. They import Django, NumPy and the like inside the
command that needs them, so that `--help` answers at once and scoring at home never loads the site.
"""

import importlib
import pkgutil

import click

from . import commands


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="challenge-platform")
def main() -> None:
    """Run a medical-imaging challenge, take part in one, or score results at home."""


for module in pkgutil.iter_modules(commands.__path__):
    for command in importlib.import_module(f"{commands.__name__}.{module.name}").COMMANDS:
        main.add_command(command)
