"""What 0.1.0 worked out from the name of a task's kind is part of a reference's description."""

import secrets
from typing import Any

from django.db import migrations


def fill_in(apps: Any, schema_editor: Any) -> None:
    for reference in apps.get_model("challenges", "Reference").objects.exclude(described=None).iterator(20):
        if not reference.described:
            continue
        format = reference.described["format"]
        reference.described |= {
            "can_fail": format["kind"] == "segmentation",
            "statistical_ties": format["kind"] == "reconstruction" and len(format["cases"]) >= 10,
            "is_secret": format["kind"] == "classification",  # the example plug-in of 0.1.0
        }
        reference.save(update_fields=["described"])
    # Adding the column gave every phase the same seed.
    for phase in apps.get_model("challenges", "Phase").objects.all():
        phase.secret_seed = secrets.token_hex(32)
        phase.save(update_fields=["secret_seed"])


class Migration(migrations.Migration):
    dependencies = [("challenges", "0003_sealed_results")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
