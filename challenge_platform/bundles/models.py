import uuid

from django.db import models
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge
from ..plumbing.files.models import StoredFile


class Progress(models.TextChoices):
    WORKING = "working"
    DONE = "done"
    FAILED = "failed"


class Import(models.Model):
    """An uploaded bundle, on its way through a worker."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, models.CASCADE, related_name="imports")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    slug = models.SlugField(blank=True, help_text="Replaces the bundle's own.")
    state = models.CharField(max_length=10, choices=Progress, default=Progress.WORKING)
    problems = models.JSONField(default=list)
    challenge = models.ForeignKey(Challenge, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
