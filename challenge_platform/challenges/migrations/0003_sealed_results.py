import secrets

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0002_award_phase"),
    ]

    operations = [
        migrations.AddField(
            model_name="phase",
            name="per_case_values",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="phase",
            name="secret_seed",
            field=models.CharField(default=secrets.token_hex, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="reference",
            name="carried_over",
            field=models.BooleanField(
                default=False, help_text="Its file was in force before, here or elsewhere."
            ),
        ),
    ]
