import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("challenges", "0001_initial"),
        ("files", "0001_initial"),
        ("teams", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Allowance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closes_at", models.DateTimeField(null=True)),
                ("extra_attempts", models.PositiveIntegerField(default=0)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="allowances",
                        to="challenges.phase",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="allowances",
                        to="teams.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("uploaded_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("checking", "Checking the format"),
                            ("checked", "Not yet confirmed"),
                            ("queued", "Waiting to be scored"),
                            ("scored", "Scored"),
                            ("refused", "Wrong format"),
                            ("failed", "Failed on our side"),
                            ("voided", "Voided"),
                        ],
                        default="checking",
                        max_length=10,
                    ),
                ),
                (
                    "problems",
                    models.JSONField(
                        default=list, help_text="Why it was refused, or else the check's warnings."
                    ),
                ),
                ("confirmed_at", models.DateTimeField(null=True)),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        help_text="Which of the team's attempts it holds.", null=True
                    ),
                ),
                ("method_name", models.CharField(blank=True, max_length=100)),
                (
                    "automation",
                    models.CharField(
                        blank=True,
                        choices=[("automatic", "Automatic"), ("semi-automatic", "Semi-automatic")],
                        max_length=20,
                    ),
                ),
                ("run_time", models.CharField(blank=True, max_length=100, verbose_name="run time per case")),
                ("software", models.CharField(blank=True, max_length=200)),
                ("hardware", models.CharField(blank=True, max_length=200)),
                ("void_reason", models.TextField(blank=True)),
                ("reminded", models.BooleanField(default=False)),
                (
                    "confirmed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="files.storedfile"
                    ),
                ),
                (
                    "note",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="files.storedfile",
                    ),
                ),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="submissions",
                        to="challenges.phase",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="teams.team",
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-uploaded_at"],
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "scores",
                    models.JSONField(help_text="A copy from `data`, so that lists need not load every case."),
                ),
                ("failure_count", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("data", models.JSONField()),
                (
                    "reference",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="challenges.reference",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="submissions.submission",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DeadlineReminder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closes_at", models.DateTimeField()),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="challenges.phase"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="teams.team"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("phase", "team", "closes_at"), name="one_reminder")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["phase", "state"], name="submissions_phase_i_18f092_idx"),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["uploaded_at"], name="submissions_uploade_2ae735_idx"),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                fields=("phase", "team", "attempt"), name="one_submission_per_attempt"
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("attempt__isnull", False),
                        ("confirmed_at__isnull", False),
                        ("state__in", ["queued", "scored"]),
                    ),
                    models.Q(
                        models.Q(("state__in", ["queued", "scored"]), _negated=True),
                        ("attempt__isnull", True),
                    ),
                    _connector="OR",
                ),
                name="only_queued_and_scored_hold_attempts",
            ),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(fields=("submission", "reference"), name="one_result"),
        ),
    ]
