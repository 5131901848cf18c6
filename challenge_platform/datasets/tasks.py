from datetime import timedelta

from django.db import transaction
from django.utils import timezone

import evaluation

from ..accounts.mail import notify
from ..accounts.models import User
from ..challenges.models import Challenge
from ..files.services import local_path
from ..jobs.models import Job
from ..jobs.queue import finishing
from ..jobs.registry import chore, handler
from ..teams.models import Team
from .leaks import leaks
from .models import Dataset


def _add_findings(job: Job, findings: list[str]) -> None:
    """A file that was cleared is held again, but only for what is new."""
    if (dataset := Dataset.objects.select_for_update().filter(pk=job.target).first()) is None:
        return
    known = dataset.privacy_findings or []
    new = [finding for finding in findings if finding not in known]
    dataset.privacy_findings, dataset.privacy_cleared = new + known, dataset.privacy_cleared and not new
    dataset.save(update_fields=["privacy_findings", "privacy_cleared"])
    if new:
        subject = f"{dataset.challenge}: a dataset is held back"
        notify(dataset.challenge.organizers.all(), subject, "datasets/mail/held.txt", dataset=dataset)


def note_failed_scan(job: Job) -> None:
    _add_findings(job, ["The file could not be searched for identifying headers or the truth. Check it."])


@handler("scan_dataset", priority=1, max_tries=3, give_up=note_failed_scan)
def scan_dataset(job: Job) -> None:
    if dataset := Dataset.objects.filter(pk=job.target).first():
        with local_path(dataset.file) as path:
            findings = leaks(dataset, path)
            if dataset.privacy_findings is None:  # otherwise a new reference has asked for this scan
                findings += map(str, evaluation.identifying_headers(path, dataset.file.name))
        with finishing(job):
            _add_findings(job, findings)


@chore(every=timedelta(minutes=1))
@transaction.atomic
def announce_releases() -> None:
    due = Dataset.objects.filter(announced=False, release_at__lte=timezone.now())
    for challenge in Challenge.objects.filter(is_public=True, datasets__in=due).distinct():
        datasets = [dataset for dataset in due.filter(challenge=challenge) if not dataset.is_held]
        if due.filter(pk__in=[dataset.pk for dataset in datasets]).update(announced=True):
            members = challenge.memberships.filter(approved=True, team__state=Team.State.APPROVED)
            notify(
                User.objects.filter(memberships__in=members),
                f"{challenge}: data released",
                "datasets/mail/released.txt",
                challenge=challenge,
                datasets=datasets,
                bulk=True,
            )
