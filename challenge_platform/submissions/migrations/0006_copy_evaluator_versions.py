from typing import Any

from django.db import migrations
from django.db.models.fields.json import KT


def copy_versions(apps: Any, schema_editor: Any) -> None:
    apps.get_model("submissions", "Result").objects.update(evaluator_version=KT("data__evaluator_version"))


class Migration(migrations.Migration):
    dependencies = [("submissions", "0005_sealed_results")]
    operations = [migrations.RunPython(copy_versions, migrations.RunPython.noop)]
