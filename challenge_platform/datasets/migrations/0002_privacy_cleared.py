from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial")]
    operations = [
        migrations.AddField("dataset", "privacy_cleared", models.BooleanField(default=False, editable=False))
    ]
