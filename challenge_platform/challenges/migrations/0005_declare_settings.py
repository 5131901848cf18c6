from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0004_describe_rules"),
    ]

    operations = [
        migrations.AlterField(
            model_name="award",
            name="places",
            field=models.PositiveSmallIntegerField(),
        ),
        migrations.AlterField(
            model_name="challenge",
            name="public_data_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="challenge",
            name="questions",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AlterField(
            model_name="phase",
            name="max_per_day",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="phase",
            name="max_submissions",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AlterField(
            model_name="phase",
            name="rule",
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
