import json
import os
from pathlib import Path

import click

from ..site import data_dir_option, refusals_as_errors
from ..supervisor import Supervisor
from .serve import port_option, prepare

HOST = "127.0.0.1"


@click.command()
@port_option
@data_dir_option("demo-data")
@click.option(
    "--teams",
    type=click.IntRange(1, 5000),
    default=5,
    show_default=True,
    help="On the first start. Teams beyond the starter kits' methods repeat their entries.",
)
def demo(port: int, data_dir: Path, teams: int) -> None:
    """Run a site with a CT and an ultrasound challenge, on simulated data."""
    os.environ.pop("EMAIL_URL", None)  # its accounts have no mailboxes
    prepare(HOST, port, data_dir)
    logins = data_dir / "logins.json"  # written last, so it also says that the demo is complete
    with Supervisor() as site, refusals_as_errors():
        site.start_workers()
        if not logins.exists():
            click.echo("Simulating both challenges, running the baselines and scoring them…")
            from ...demo import people, staging

            staging.stage(teams)
            people.write_logins(logins)
        site.start_web(HOST, port)
        click.echo(f"\nThe demo is at {os.environ['SITE_URL']}. Ctrl-C stops it.\n")
        for role, login in json.loads(logins.read_text()).items():
            click.echo(f"  {role:<10} {login['email']:<27} {login['password']}")
        click.echo(f"\nThese logins and their API tokens are in {logins}.")
        site.watch()


COMMANDS = [demo]
