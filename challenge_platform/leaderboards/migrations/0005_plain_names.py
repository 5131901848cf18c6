import uuid
from typing import Any

from django.db import migrations, models


def renamed(model: str, old: str, new: str, field: Any) -> list[Any]:
    """The column keeps its name."""
    return [migrations.AlterField(model, old, field), migrations.RenameField(model, old, new)]


def digest(**options: Any) -> Any:
    return models.CharField(db_column="basis", max_length=64, **options)


PHASE = models.OneToOneField(
    "challenges.phase", models.CASCADE, primary_key=True, serialize=False, related_name="live_ranking"
)
STAMP = models.UUIDField(default=uuid.uuid4, help_text="New whenever `ranking` is: the key to caches.")
CONTEXT = models.CharField(max_length=64, blank=True, help_text="The snapshot's `Entries.context`.")


class Migration(migrations.Migration):
    """One table is renamed. Everything else changes only in the code's eyes."""

    dependencies = [("leaderboards", "0004_sealed_results")]

    operations = [
        migrations.RenameModel("Standings", "LiveRanking"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *renamed("liveranking", "board", "ranking", models.JSONField(db_column="board", null=True)),
                *renamed("freeze", "board", "ranking", models.JSONField(db_column="board", null=True)),
                *renamed("publication", "board", "ranking", models.JSONField(db_column="board")),
                *renamed(
                    "freeze",
                    "basis",
                    "digest",
                    digest(blank=True, help_text="The snapshot's `Entries.digest`."),
                ),
                *renamed("publication", "basis", "digest", digest()),
                migrations.AlterField("liveranking", "phase", PHASE),
                migrations.AlterField("liveranking", "stamp", STAMP),
                migrations.AlterField("freeze", "context", CONTEXT),
            ]
        ),
    ]
