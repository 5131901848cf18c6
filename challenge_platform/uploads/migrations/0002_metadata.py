from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("uploads", "0001_initial")]
    operations = [migrations.AddField("upload", "metadata", models.TextField(blank=True,help_text="The client's, which tus has us send back."))]
