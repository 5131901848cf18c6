"""Those whose team is rejected, and those whom the audit log says that an organizer removed."""

import re
from typing import Any

from django.db import migrations


def find_them(apps: Any, schema_editor: Any) -> None:
    log = apps.get_model("challenges", "AuditEntry").objects
    challenges = apps.get_model("challenges", "Challenge").objects
    members = apps.get_model("teams", "Membership").objects.filter(left_at=None)
    turned_away = apps.get_model("teams", "TurnedAway").objects

    # A team that has applied again still has the reason of its rejection.
    rejected = members.filter(team__state__in=["rejected", "pending"]).exclude(team__decision_reason="")
    people = set(rejected.values_list("challenge", "user"))
    for entry in log.filter(action="member.remove", challenge__in=challenges.values("pk")):
        removal = re.match(r"Removed person (\d+)", entry.summary)
        if removal:
            people.add((entry.challenge_id, int(removal[1])))

    approved_since = members.filter(approved=True, team__state="approved")
    for challenge, user in people - set(approved_since.values_list("challenge", "user")):
        turned_away.create(challenge_id=challenge, user_id=user)


class Migration(migrations.Migration):
    dependencies = [("teams", "0004_turned_away")]

    operations = [migrations.RunPython(find_them, migrations.RunPython.noop)]
