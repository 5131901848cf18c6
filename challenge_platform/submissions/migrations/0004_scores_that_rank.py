"""Give stored results today's `scores`, in which each failure counts with its worst values.

What they held moves to `scores_without_failures`. No board moves, as boards always counted the failures.
"""

import math
import statistics
from typing import Any

from django.db import migrations


def count_the_failures(data: dict[str, Any], metrics: list[dict[str, Any]]) -> None:
    cases = data["cases"] | data["penalties"]
    data["scores"] = {}
    data["sd"] = {}
    for metric in metrics:
        key = metric["key"]
        values = [own[key] for own in cases.values()]
        is_mean = metric["over_cases"] == "mean"
        data["scores"][key] = math.fsum(values) / len(values) if is_mean else max(values)
        data["sd"][key] = statistics.stdev(values) if is_mean and len(values) > 1 else None


def convert_results(apps: Any, schema_editor: Any) -> None:
    Result = apps.get_model("submissions", "Result")
    for reference in apps.get_model("challenges", "Reference").objects.iterator(1):
        # One at a time: a result may hold 50,000 cases.
        for pk in list(Result.objects.filter(reference=reference).values_list("pk", flat=True)):
            data = Result.objects.get(pk=pk).data
            if "scores_without_failures" in data:
                continue
            data["scores_without_failures"] = data["scores"]
            data["sd_without_failures"] = data["sd"]
            if data["penalties"]:
                count_the_failures(data, reference.described["metrics"])
            Result.objects.filter(pk=pk).update(data=data, scores=data["scores"])


class Migration(migrations.Migration):
    dependencies = [("submissions", "0003_number_entries")]
    operations = [migrations.RunPython(convert_results)]
