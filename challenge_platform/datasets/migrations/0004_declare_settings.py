from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_hand_over_searches"),
    ]

    operations = [
        migrations.AlterField(
            model_name="dataset",
            name="group",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AlterField(
            model_name="dataset",
            name="release_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
    ]
