"""Sign-ups that still wait for their address, and that a second sign-up has named. The outbox tells."""

from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import migrations


def drop_their_credentials(apps: Any, schema_editor: Any) -> None:
    told = apps.get_model("accounts", "Mail").objects.filter(subject__endswith="You already have an account")
    verified = apps.get_model("account", "EmailAddress").objects.filter(verified=True)
    people = apps.get_model("accounts", "User").objects
    contested = people.filter(last_login=None, email__in=told.values("to"))
    contested = contested.exclude(pk__in=verified.values("user"))
    apps.get_model("socialaccount", "SocialAccount").objects.filter(user__in=contested).delete()
    contested.update(password=make_password(None), first_page="/accounts/profile/")


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_access_version"),
        ("account", "0001_initial"),
        ("socialaccount", "0001_initial"),
    ]

    operations = [migrations.RunPython(drop_their_credentials, migrations.RunPython.noop)]
