import uuid
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from pydantic import TypeAdapter

from evaluation import results

from ..accounts.models import User
from ..challenges.models import Phase, Reference
from ..plumbing.files.models import StoredFile
from ..plumbing.files.services import open_stored
from ..teams.models import Team

OBSERVATIONS = TypeAdapter(results.Observations)


class Submission(models.Model):
    class State(models.TextChoices):
        CHECKING = "checking", "Checking the format"
        CHECKED = "checked", "Not yet confirmed"
        QUEUED = "queued", "Waiting to be scored"
        SCORED = "scored", "Scored"
        REFUSED = "refused", "Wrong format"
        FAILED = "failed", "Failed on our side"
        VOIDED = "voided", "Voided"

    class Automation(models.TextChoices):
        AUTOMATIC = "automatic"
        SEMI_AUTOMATIC = "semi-automatic", "Semi-automatic"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    phase = models.ForeignKey(Phase, models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, models.CASCADE, related_name="submissions")
    uploaded_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.CHECKING)
    problems = models.JSONField(default=list, help_text="Why it was refused, or else the check's warnings.")

    confirmed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    confirmed_at = models.DateTimeField(null=True)
    sequence = models.PositiveIntegerField(null=True, help_text="Its place in its phase; see `arrivals`.")
    attempt = models.PositiveIntegerField(null=True, help_text="Which of the team's attempts it holds.")
    note = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    method_name = models.CharField(max_length=100, blank=True)
    automation = models.CharField(max_length=20, choices=Automation, blank=True)
    run_time = models.CharField("run time per case", max_length=100, blank=True)
    software = models.CharField(max_length=200, blank=True)
    hardware = models.CharField(max_length=200, blank=True)

    void_reason = models.TextField(blank=True)
    reminded = models.BooleanField(default=False)

    class Meta:
        ordering = ["-uploaded_at"]
        indexes = [
            models.Index(fields=["phase", "state"]),
            models.Index(fields=["uploaded_at"]),
            models.Index(fields=["phase", "sequence"]),
        ]
        constraints = [
            models.UniqueConstraint(fields=["phase", "team", "attempt"], name="one_submission_per_attempt"),
            models.CheckConstraint(
                condition=Q(state__in=["queued", "scored"], attempt__isnull=False, confirmed_at__isnull=False)
                | (~Q(state__in=["queued", "scored"]) & Q(attempt__isnull=True)),
                name="only_queued_and_scored_hold_attempts",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("submissions:submission", args=[*self.phase.slugs, self.pk])

    @property
    def in_progress(self) -> bool:
        return self.state in (self.State.CHECKING, self.State.QUEUED)

    @property
    def is_confirmable(self) -> bool:
        """Also if its check failed on our side: scoring checks it again, and nobody is late through us."""
        return self.confirmed_at is None and self.state != self.State.REFUSED

    @property
    def awaits_retry(self) -> bool:
        return self.confirmed_at is not None and self.state == self.State.FAILED

    def current_result(self) -> "Result | None":
        """Ask `policy.why_not_see_scores` before showing it."""
        if self.state != self.State.SCORED:
            return None
        return self.results.filter(reference=self.phase.reference_id).first()


METHOD_FIELDS = ("method_name", "automation", "run_time", "software", "hardware")


class Result(models.Model):
    """Rescoring adds a row. The one that counts is for the phase's present reference."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="results")
    reference = models.ForeignKey(Reference, models.CASCADE, related_name="results")
    scores = models.JSONField(help_text="A copy from `data`, so that lists need not load every case.")
    failure_count = models.PositiveIntegerField()
    evaluator_version = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)
    data = models.JSONField(help_text="An `evaluation.results.Result`, without its observations.")
    observations = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission", "reference"], name="one_result")]

    @cached_property
    def record(self) -> results.Result:
        return results.Result.model_validate(self.data)

    def whole_record(self) -> results.Result:
        """With its observations, which can be megabytes."""
        if self.observations is None:
            return self.record
        with open_stored(self.observations) as content:
            return self.record.model_copy(update={"observations": OBSERVATIONS.validate_json(content.read())})


class Allowance(models.Model):
    """What organizers granted one team beyond a phase's rules."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="allowances")
    team = models.ForeignKey(Team, models.CASCADE, related_name="allowances")
    closes_at = models.DateTimeField(null=True)
    extra_attempts = models.PositiveIntegerField(default=0)
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)


class DeadlineReminder(models.Model):
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    closes_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["phase", "team", "closes_at"], name="one_reminder")]
