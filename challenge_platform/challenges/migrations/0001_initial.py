import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("files", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Phase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField()),
                ("title", models.CharField(max_length=200)),
                ("position", models.PositiveIntegerField(default=0)),
                ("opens_at", models.DateTimeField(blank=True, null=True)),
                ("closes_at", models.DateTimeField(blank=True, null=True)),
                (
                    "max_submissions",
                    models.PositiveIntegerField(default=1, help_text="For each team; 0 for no limit."),
                ),
                (
                    "max_per_day",
                    models.PositiveIntegerField(
                        default=0, help_text="In the challenge's zone; 0 for no limit."
                    ),
                ),
                ("note_required", models.BooleanField(default=False)),
                (
                    "counts",
                    models.CharField(
                        choices=[("latest", "A team's latest entry"), ("best", "A team's best entry")],
                        default="latest",
                        max_length=10,
                    ),
                ),
                ("board_opens_at", models.DateTimeField(blank=True, null=True)),
                ("board_closes_at", models.DateTimeField(blank=True, null=True)),
                (
                    "board_audience",
                    models.CharField(
                        choices=[
                            ("organizers", "Organizers only (blind)"),
                            ("teams", "Approved teams"),
                            ("public", "Everyone"),
                        ],
                        default="organizers",
                        max_length=10,
                    ),
                ),
                (
                    "own_scores",
                    models.CharField(
                        choices=[
                            ("at_publication", "When the ranking is published"),
                            ("at_once", "As soon as they are scored"),
                        ],
                        default="at_publication",
                        max_length=20,
                    ),
                ),
                (
                    "rule",
                    models.JSONField(
                        blank=True, default=dict, help_text="An `evaluation.ranking.rule.Rule`."
                    ),
                ),
                ("board_version", models.PositiveIntegerField(default=0, editable=False)),
                ("first_submitted_at", models.DateTimeField(editable=False, null=True)),
                ("published_at", models.DateTimeField(editable=False, null=True)),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Challenge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                ("title", models.CharField(max_length=200)),
                ("summary", models.TextField(blank=True, max_length=1000)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                (
                    "is_public",
                    models.BooleanField(default=False, help_text="Only its organizers can see a draft."),
                ),
                (
                    "questions",
                    models.JSONField(blank=True, default=list, help_text="Asked in the application."),
                ),
                ("auto_approve", models.BooleanField(default=False)),
                (
                    "public_data_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="From then on anyone can download all data, references included.",
                        null=True,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("organizers", models.ManyToManyField(related_name="organized", to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "ordering": ["title"],
            },
        ),
        migrations.CreateModel(
            name="Award",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                (
                    "places",
                    models.PositiveSmallIntegerField(
                        help_text="Goes to every team with this rank or better."
                    ),
                ),
                ("certificate", models.BooleanField(default=False)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="awards",
                        to="challenges.challenge",
                    ),
                ),
            ],
            options={
                "ordering": ["places", "pk"],
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("action", models.CharField(max_length=40)),
                ("summary", models.TextField()),
                ("reason", models.TextField(blank=True)),
                (
                    "is_rule_change",
                    models.BooleanField(default=False, help_text="Listed in public with the results."),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "challenge",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="audit_log",
                        to="challenges.challenge",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Reference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("checking", "Checking"),
                            ("refused", "Refused"),
                            ("rescoring", "Rescoring"),
                            ("accepted", "Accepted"),
                            ("replaced", "Replaced"),
                        ],
                        default="checking",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="Why it replaces an earlier one.")),
                ("problems", models.JSONField(default=list)),
                ("described", models.JSONField(null=True)),
                (
                    "is_held",
                    models.BooleanField(default=False, help_text="Not made public: it may identify someone."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "example",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="files.storedfile",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="files.storedfile"
                    ),
                ),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="references",
                        to="challenges.phase",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="phase",
            name="reference",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="challenges.reference",
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField()),
                ("title", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True, max_length=10000)),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="challenges.challenge",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.AddField(
            model_name="phase",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="phases", to="challenges.task"
            ),
        ),
        migrations.CreateModel(
            name="Terms",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="challenges.challenge",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="images",
                        to="challenges.challenge",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="files.storedfile"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("challenge", "name"), name="one_image_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField()),
                ("title", models.CharField(max_length=100)),
                ("text", models.TextField(blank=True, max_length=200000)),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="challenges.challenge",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("challenge", "slug"), name="one_page_per_slug")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("challenge", "slug"), name="one_task_per_slug"),
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.UniqueConstraint(fields=("task", "slug"), name="one_phase_per_slug"),
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("opens_at__lt", models.F("closes_at")),
                    ("opens_at", None),
                    ("closes_at", None),
                    _connector="OR",
                ),
                name="phase_opens_before_it_closes",
                violation_error_message="Submissions must open before they close.",
            ),
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("board_opens_at__lt", models.F("board_closes_at")),
                    ("board_opens_at", None),
                    ("board_closes_at", None),
                    _connector="OR",
                ),
                name="board_opens_before_it_closes",
                violation_error_message="The leaderboard must open before it closes.",
            ),
        ),
        migrations.AddConstraint(
            model_name="terms",
            constraint=models.UniqueConstraint(fields=("challenge", "version"), name="one_terms_per_version"),
        ),
    ]
