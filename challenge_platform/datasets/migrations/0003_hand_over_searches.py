from django.db import migrations


class Migration(migrations.Migration):
    """The table keeps its rows. The first migration of `references` takes it over."""

    dependencies = [("datasets", "0002_searches")]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AlterModelTable("ReferenceSearch", "references_referencesearch")],
            state_operations=[migrations.DeleteModel("ReferenceSearch")],
        ),
    ]
