"""Those who already gave up their rights. Only the audit log remembers them."""

import re
from typing import Any

from django.db import migrations

DEPARTURE = r"(?:Removed|Ended the admin rights of) person (\d+)"


def read_the_log(apps: Any, schema_editor: Any) -> None:
    log = apps.get_model("challenges", "AuditEntry").objects
    challenges = apps.get_model("challenges", "Challenge").objects
    insiders = apps.get_model("teams", "Insider").objects
    for entry in log.filter(action__in=["organizer.remove", "person.admin"]):
        departure = re.match(DEPARTURE, entry.summary)
        if departure is None:
            continue
        data_before = log.filter(action__in=["reference.add", "dataset.add"], pk__lt=entry.pk)
        if entry.action == "organizer.remove":
            data_before = data_before.filter(challenge=entry.challenge_id)
        for challenge in challenges.filter(pk__in=data_before.values("challenge")):
            insiders.get_or_create(challenge=challenge, user_id=int(departure[1]))


class Migration(migrations.Migration):
    dependencies = [("teams", "0002_insider")]

    operations = [migrations.RunPython(read_the_log, migrations.RunPython.noop)]
