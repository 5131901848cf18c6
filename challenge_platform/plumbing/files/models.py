from django.db import models
from django.utils import timezone


class StoredFile(models.Model):
    """Bytes that never change, under a random key. One that no row points to is swept away."""

    key = models.CharField(max_length=100, unique=True)
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)


class Hold(models.Model):
    """While one lasts, no bytes are deleted: a backup is copying them."""

    until = models.DateTimeField()
