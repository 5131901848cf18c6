"""Number each phase's confirmed entries in the order of their times. Equal times share a number."""

from typing import Any

from django.db import migrations


def number_entries(apps: Any, schema_editor: Any) -> None:
    Submission = apps.get_model("submissions", "Submission")
    for phase in apps.get_model("challenges", "Phase").objects.all():
        entries = list(Submission.objects.filter(phase=phase).exclude(confirmed_at=None).only("confirmed_at"))
        times = sorted({entry.confirmed_at for entry in entries})
        numbers = {time: number for number, time in enumerate(times, 1)}
        for entry in entries:
            entry.sequence = numbers[entry.confirmed_at]
        Submission.objects.bulk_update(entries, ["sequence"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("submissions", "0002_sequence")]
    operations = [migrations.RunPython(number_entries, migrations.RunPython.noop)]
