"""What the commands that read users' files share: how they take a path and report its problems."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from evaluation.problems import Problem

EXISTING = click.Path(exists=True, path_type=Path)


@contextmanager
def refusing(heading: str) -> Iterator[None]:
    from evaluation.problems import BrokenReference, Refused

    try:
        yield
    except (Refused, BrokenReference) as error:
        click.echo(
            "The reference cannot be used:" if isinstance(error, BrokenReference) else f"{heading}:", err=True
        )
        for problem in error.problems:
            click.echo(f"- {problem}", err=True)
        raise SystemExit(1) from None
    except MemoryError:
        raise click.ClickException("There is not enough memory for one case.") from None
    except OSError as error:
        raise click.ClickException(f"{error.filename or 'A scratch file'}: {error.strerror}.") from None


def warn(heading: str, warnings: Iterable["Problem"]) -> None:
    for warning in warnings:
        click.echo(f"{heading}: {warning}", err=True)
