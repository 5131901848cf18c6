from django.db import models
from django.utils import timezone

from ..challenges.models import Reference
from ..plumbing.files.models import StoredFile
from ..submissions.models import Submission


class Picture(models.Model):
    """A chart or a case's picture: asked for by a page, drawn by a worker, then kept."""

    key = models.CharField(max_length=64, unique=True, help_text="A digest of all that it is drawn from.")
    kind = models.CharField(max_length=20)
    options = models.JSONField()
    reference = models.ForeignKey(Reference, models.CASCADE, related_name="+")
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="+")
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
