import uuid

from django.db import models
from django.utils import timezone

from ..accounts.models import User
from ..files.models import StoredFile


class Upload(models.Model):
    """A file on its way in. Its parts go to shared storage, so each may reach another web process."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    metadata = models.TextField(blank=True, help_text="The client's, which tus has us send back.")
    size = models.BigIntegerField()
    offset = models.BigIntegerField(default=0)
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    touched_at = models.DateTimeField(default=timezone.now)


class Part(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    offset = models.BigIntegerField()
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["offset"]
        constraints = [models.UniqueConstraint(fields=["upload", "offset"], name="one_part_per_offset")]
