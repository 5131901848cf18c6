"""A description holds how its kind is presented, which 0.1.0's pages worked out from the kind's name."""

import logging
from typing import Any

from django.db import migrations


def fill_in(apps: Any, schema_editor: Any) -> None:
    for reference in apps.get_model("challenges", "Reference").objects.exclude(described=None).iterator(20):
        if reference.described:
            reference.described["presentation"] = _presentation(reference.described)
            reference.save(update_fields=["described"])


def _presentation(described: dict[str, Any]) -> dict[str, Any]:
    from evaluation.kinds import presenter_of
    from evaluation.results import Description

    description = Description.model_validate(described)
    try:
        presentation = presenter_of(description.format.kind).present(description)
    except Exception:  # a broken plug-in must not stop an upgrade: its results show without pictures
        logging.getLogger(__name__).exception("The %s evaluator cannot be used.", description.format.kind)
        presentation = description.presentation
    return presentation.model_dump(mode="json")


class Migration(migrations.Migration):
    dependencies = [("results", "0001_initial"), ("challenges", "0004_describe_rules")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
