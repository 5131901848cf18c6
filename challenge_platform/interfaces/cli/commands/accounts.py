import click

from ..site import migrate, site_command


@click.command("create-admin")
@click.option("--email", prompt=True)
@click.option("--name", prompt="Full name")
@click.option("--affiliation", prompt=True)
@click.password_option(envvar="ADMIN_PASSWORD", show_envvar=True, help="Asked for if not given.")
@site_command
def create_admin(**fields: str) -> None:
    """Create an admin, or get one back in.

    If the address has an account, it becomes an admin with this password, and loses its tokens, its
    second factor and its connections.
    """
    from ...administration import first_admin
    from ...administration.forms import AdminForm

    form = AdminForm(fields)
    for field, errors in form.errors.items():
        raise click.BadParameter(" ".join(map(str, errors)), param_hint=f"--{field}")
    migrate()
    click.echo(f"{first_admin.create_admin(**form.cleaned_data).email} is an admin, and can sign in now.")


COMMANDS = [create_admin]
