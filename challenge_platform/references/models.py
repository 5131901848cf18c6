from django.db import models

from ..accounts.models import User
from ..challenges.models import Reference
from ..plumbing.files.models import StoredFile
from ..plumbing.jobs.models import Progress


class ReferenceSearch(models.Model):
    """The fingerprints of a reference's truth, and the search of its files for identifying headers."""

    reference = models.OneToOneField(Reference, models.CASCADE, related_name="search")
    fingerprints = models.JSONField(default=dict, help_text="As secret as the truth.")
    progress = models.JSONField(default=dict)
    steps = models.PositiveIntegerField(default=0)
    is_done = models.BooleanField(default=False)
    has_failed = models.BooleanField(default=False)


class Arrangement(models.Model):
    """An upload without a task.toml, kept so that references can be made of it without sending it again."""

    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    reference = models.OneToOneField(Reference, models.CASCADE, help_text="The last that was made of it.")
    actor = models.ForeignKey(User, models.CASCADE, related_name="+")
    survey = models.JSONField(null=True, help_text="What it holds. Null until a worker has looked.")
    answers = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=Progress, default=Progress.WORKING)
    error = models.TextField(blank=True)
