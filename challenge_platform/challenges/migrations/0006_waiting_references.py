from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0005_declare_settings"),
    ]

    operations = [
        migrations.AlterField(
            model_name="reference",
            name="state",
            field=models.CharField(
                choices=[
                    ("checking", "Checking"),
                    ("waiting", "Waits for answers"),
                    ("refused", "Refused"),
                    ("rescoring", "Rescoring"),
                    ("accepted", "Accepted"),
                    ("replaced", "Replaced"),
                ],
                default="checking",
                max_length=10,
            ),
        ),
    ]
