"""What the commands that work on a site's own data have in common."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..core.refusals import Refusal


def setup(data_dir: Path) -> None:
    """Load Django. The environment carries the choice to the processes that we start."""
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DATA_DIR"] = str(data_dir.resolve())
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "challenge_platform.settings")
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise click.ClickException(str(error)) from None


def migrate() -> None:
    from django.core.management import call_command

    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def data_dir_option(default: str = "data") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--data-dir",
        type=click.Path(file_okay=False, path_type=Path),
        default=default,
        envvar="DATA_DIR",
        show_default=True,
        help="Holds the secret key and, unless servers are set, the database and the files.",
    )


@contextmanager
def refusals_as_errors() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise click.ClickException(str(refusal)) from None


def site_command(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --data-dir, loads Django, and prints a service's refusal as an error."""

    @data_dir_option()
    @wraps(command)
    def run(data_dir: Path, **options: Any) -> None:
        setup(data_dir)
        with refusals_as_errors():
            command(**options)

    return run
