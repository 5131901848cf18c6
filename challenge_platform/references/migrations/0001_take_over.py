import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    """Takes over two tables, with their rows, from the apps that made them."""

    dependencies = [
        ("datasets", "0003_hand_over_searches"),
        ("organizing", "0003_hand_over_arrangements"),
        ("challenges", "0004_describe_rules"),
        ("files", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Arrangement",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "survey",
                            models.JSONField(
                                help_text="What it holds. Null until a worker has looked.", null=True
                            ),
                        ),
                        ("answers", models.JSONField(default=dict)),
                        (
                            "state",
                            models.CharField(
                                choices=[("working", "Working"), ("done", "Done"), ("failed", "Failed")],
                                default="working",
                                max_length=10,
                            ),
                        ),
                        ("error", models.TextField(blank=True)),
                        (
                            "actor",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "file",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="+",
                                to="files.storedfile",
                            ),
                        ),
                        (
                            "reference",
                            models.OneToOneField(
                                help_text="The last that was made of it.",
                                on_delete=django.db.models.deletion.CASCADE,
                                to="challenges.reference",
                            ),
                        ),
                    ],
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
            ]
        )
    ]
