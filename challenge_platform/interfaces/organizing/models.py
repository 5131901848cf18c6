from django.db import models
from django.utils import timezone

from ...accounts.models import User
from ...bundles.models import Progress
from ...challenges.models import Challenge, Phase, Reference
from ...plumbing.files.models import StoredFile


class Export(models.Model):
    """A zip for the organizers, built by a worker and kept for a few days."""

    class Kind(models.TextChoices):
        BUNDLE = "bundle", "The challenge as a bundle"
        ENTRIES = "entries", "Teams, notes and submitted files"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="exports")
    kind = models.CharField(max_length=10, choices=Kind)
    phase = models.ForeignKey(Phase, models.CASCADE, null=True, related_name="+", help_text="Null for all.")
    state = models.CharField(max_length=10, choices=Progress, default=Progress.WORKING)
    error = models.TextField(blank=True)
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]


class Arrangement(models.Model):
    """An upload without a task.toml, kept so that references can be made of it without sending it again."""

    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    reference = models.OneToOneField(Reference, models.CASCADE, help_text="The last that was made of it.")
    actor = models.ForeignKey(User, models.CASCADE, related_name="+")
    survey = models.JSONField(null=True, help_text="What it holds. Null until a worker has looked.")
    answers = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=Progress, default=Progress.WORKING)
    error = models.TextField(blank=True)
