import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("challenges", "0001_initial"),
        ("files", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "phase",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="comparison",
                        serialize=False,
                        to="challenges.phase",
                    ),
                ),
                (
                    "request",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="Only the latest request's answer is stored."
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(
                        default=0, help_text="The `Phase.board_version` that it reflects."
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("outcome", models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Standings",
            fields=[
                (
                    "phase",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="standings",
                        serialize=False,
                        to="challenges.phase",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(
                        default=0, help_text="The `Phase.board_version` that it reflects."
                    ),
                ),
                (
                    "stamp",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="New whenever `board` is: the key to caches."
                    ),
                ),
                (
                    "ranked",
                    models.CharField(
                        blank=True, help_text="A digest of rule and counted entries.", max_length=64
                    ),
                ),
                (
                    "bests",
                    models.JSONField(
                        default=dict, help_text="A digest of rule and a team's results -> the best."
                    ),
                ),
                ("board", models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Freeze",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("frozen_at", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("ready", "Ready"), ("failed", "Failed")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "basis",
                    models.CharField(blank=True, help_text="The snapshot's `Basis.digest`.", max_length=64),
                ),
                (
                    "context",
                    models.CharField(blank=True, help_text="The snapshot's `Basis.context`.", max_length=64),
                ),
                ("stamp", models.UUIDField(default=uuid.uuid4)),
                ("board", models.JSONField(null=True)),
                (
                    "phase",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="freeze",
                        to="challenges.phase",
                    ),
                ),
                (
                    "reference",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="challenges.reference",
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="files.storedfile",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("published_at", models.DateTimeField()),
                (
                    "correction",
                    models.TextField(blank=True, help_text="Why it replaces the version before. Public."),
                ),
                ("frozen_at", models.DateTimeField()),
                ("basis", models.CharField(max_length=64)),
                ("content_hash", models.CharField(max_length=64)),
                ("board", models.JSONField()),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="files.storedfile"
                    ),
                ),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="publications",
                        to="challenges.phase",
                    ),
                ),
                (
                    "published_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "reference",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="challenges.reference",
                    ),
                ),
            ],
            options={
                "ordering": ["-version"],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "freeze",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="report",
                        to="leaderboards.freeze",
                    ),
                ),
                (
                    "html",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="files.storedfile",
                    ),
                ),
                (
                    "publication",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="report",
                        to="leaderboards.publication",
                    ),
                ),
                (
                    "zip",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="files.storedfile",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="publication",
            constraint=models.UniqueConstraint(
                fields=("phase", "version"), name="one_publication_per_version"
            ),
        ),
    ]
