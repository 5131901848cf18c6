import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("files", "0001_initial"),
        ("submissions", "0004_scores_that_rank"),
    ]

    operations = [
        migrations.AddField(
            model_name="result", name="evaluator_version", field=models.TextField(default="")
        ),
        migrations.AddField(
            model_name="result",
            name="observations",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="files.storedfile",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="data",
            field=models.JSONField(help_text="An `evaluation.results.Result`, without its observations."),
        ),
    ]
