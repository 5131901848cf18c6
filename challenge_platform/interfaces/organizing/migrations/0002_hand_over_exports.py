from django.db import migrations


class Migration(migrations.Migration):
    """The table keeps its rows. The editing app's migration of the same number takes it over."""

    dependencies = [("organizing", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AlterModelTable("Export", "bundles_export")],
            state_operations=[migrations.DeleteModel("Export")],
        ),
    ]
