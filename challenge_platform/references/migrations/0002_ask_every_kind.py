"""An arrangement holds any kind's questions and answers, where 0.1.0 knew only folders' roles and raters."""

from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def convert(apps: Any, schema_editor: Any) -> None:
    arrangements = apps.get_model("references", "Arrangement").objects
    references = apps.get_model("challenges", "Reference").objects
    arrangements.filter(survey__isnull=True).delete()  # the reference's own check surveys it now
    for arrangement in arrangements.all():
        unanswered = references.filter(pk=arrangement.reference_id, file=arrangement.file_id, state="refused")
        unanswered.update(state="waiting", problems=[])
        arrangement.answers = converted(arrangement.answers)
        arrangement.survey = None  # a worker looks again
        arrangement.save()


def converted(old: dict[str, Any]) -> dict[str, Any]:
    roles = old.get("roles", {})
    if not roles:
        return {}
    given = {f"folder:{group}": role or None for group, role in roles.items()}
    given |= {f"rater:{group}": rater for group, rater in old["raters"].items()}
    kind = "reconstruction" if "truth" in roles.values() else "segmentation"
    if "options" not in old:
        return {"kind": kind, "given": given}
    return {"kind": kind, "given": given | old["options"], "task": old["options"], "reason": old["reason"]}


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0006_waiting_references"),
        ("references", "0001_take_over"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="arrangement",
            name="actor",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="arrangement",
            name="state",
            field=models.CharField(
                choices=[("working", "Working"), ("done", "Done"), ("failed", "Failed")],
                default="done",
                max_length=10,
            ),
        ),
        migrations.RunPython(convert, migrations.RunPython.noop),
    ]
