import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                (
                    "target",
                    models.CharField(help_text="What to work on, usually a primary key.", max_length=100),
                ),
                (
                    "lane",
                    models.CharField(
                        choices=[("scoring", "Scoring"), ("background", "Background"), ("mail", "Mail")],
                        max_length=20,
                    ),
                ),
                ("priority", models.SmallIntegerField(default=0, help_text="Lower goes first.")),
                ("owner", models.CharField(blank=True, max_length=40)),
                (
                    "turn",
                    models.IntegerField(
                        default=0, help_text="How many of its owner's jobs were ahead of it."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("token", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ready_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["priority", "turn", "pk"],
                "indexes": [
                    models.Index(fields=["state", "lane"], name="jobs_job_state_0526ad_idx"),
                    models.Index(fields=["kind", "target"], name="jobs_job_kind_9d07dd_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("role", models.CharField(help_text="A lane, or the sweeper.", max_length=20)),
                ("host", models.CharField(max_length=255)),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("role", "host"), name="one_pulse_per_role_and_host")
                ],
            },
        ),
    ]
