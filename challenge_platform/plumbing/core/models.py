from django.db import models


class AppendOnly(models.Model):
    """Rows that the database itself refuses to change or delete; see `triggers`."""

    class Meta:
        abstract = True
