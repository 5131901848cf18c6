import json
import os
from pathlib import Path

import click

from ..site import forget_other_sites, refusals_as_errors
from ..supervisor import Supervisor
from .serve import port_option, prepare

HOST = "127.0.0.1"


@click.command()
@port_option
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo-data",
    show_default=True,
    help="Holds all of the demo.",
)
@click.option(
    "--teams",
    type=click.IntRange(1, 5000),
    default=5,
    show_default=True,
    help="On the first start. Teams beyond the starter kits' methods repeat their entries.",
)
def demo(port: int, data_dir: Path, teams: int) -> None:
    """Run a site with a CT and an ultrasound challenge, on simulated data."""
    forget_other_sites()
    prepare(HOST, port, data_dir)
    logins = data_dir / "logins.json"  # written last, so it also says that the demo is complete
    from ....accounts.models import User
    from ...demo import people

    if not logins.exists() and User.objects.exclude(email__endswith=f"@{people.DOMAIN}").exists():
        raise click.ClickException(f"{data_dir} holds a real site. Give the demo a folder of its own.")
    with Supervisor() as site, refusals_as_errors():
        site.start_workers()
        if not logins.exists():
            click.echo("Simulating the challenges, running the baselines and scoring them…")
            with site.interruptible():
                from ...demo import staging

                staging.stage(teams)
            people.write_logins(logins)
        site.start_web(HOST, port)
        click.echo(f"\nThe demo is at {os.environ['SITE_URL']}. Ctrl-C stops it.\n")
        for role, login in json.loads(logins.read_text()).items():
            click.echo(f"  {role:<10} {login['email']:<27} {login['password']}")
        click.echo(f"\nThese logins and their API tokens are in {logins}.")
        site.watch()


COMMANDS = [demo]
