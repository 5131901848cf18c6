from django.db import migrations


class Migration(migrations.Migration):
    """The table keeps its rows. The first migration of `references` takes it over."""

    dependencies = [("organizing", "0002_hand_over_exports")]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AlterModelTable("Arrangement", "references_arrangement")],
            state_operations=[migrations.DeleteModel("Arrangement")],
        ),
    ]
