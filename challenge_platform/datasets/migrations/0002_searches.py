import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone


def keep_released_files_available(apps: Apps, schema_editor: object) -> None:
    """Every dataset is searched again. Those that teams already have stay available meanwhile."""
    released = apps.get_model("datasets", "Dataset").objects.filter(
        Q(privacy_findings=[]) | Q(privacy_cleared=True),
        challenge__is_public=True,
        release_at__lte=timezone.now(),
    )
    released.update(was_out=True)


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0001_initial"),
        ("datasets", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="is_searching",
            field=models.BooleanField(default=True, editable=False),
        ),
        migrations.AddField(
            model_name="dataset",
            name="search_progress",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="dataset",
            name="searched_for",
            field=models.JSONField(default=list, editable=False, help_text="The truths of that progress."),
        ),
        migrations.AddField(
            model_name="dataset",
            name="was_out",
            field=models.BooleanField(
                default=False, editable=False, help_text="Released before this search began."
            ),
        ),
        migrations.CreateModel(
            name="ReferenceSearch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprints", models.JSONField(default=dict, help_text="As secret as the truth.")),
                ("progress", models.JSONField(default=dict)),
                ("steps", models.PositiveIntegerField(default=0)),
                ("is_done", models.BooleanField(default=False)),
                ("has_failed", models.BooleanField(default=False)),
                (
                    "reference",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="search",
                        to="challenges.reference",
                    ),
                ),
            ],
        ),
        migrations.RunPython(keep_released_files_available, migrations.RunPython.noop),
    ]
