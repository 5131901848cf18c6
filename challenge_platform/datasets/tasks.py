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
from .models import Dataset


def _set_findings(job: Job, findings: list[str]) -> None:
    scanned = Dataset.objects.filter(pk=job.target)
    if scanned.update(privacy_findings=findings) and findings:
        dataset = scanned.get()
        subject = f"{dataset.challenge}: a dataset is held back"
        notify(dataset.challenge.organizers.all(), subject, "datasets/mail/held.txt", dataset=dataset)


def note_failed_scan(job: Job) -> None:
    _set_findings(job, ["The file could not be searched for identifying headers. Check it yourself."])


@handler("scan_dataset", priority=1, max_tries=3, give_up=note_failed_scan)
def scan_dataset(job: Job) -> None:
    if dataset := Dataset.objects.filter(pk=job.target).first():
        with local_path(dataset.file) as path:
            findings = evaluation.identifying_headers(path, dataset.file.name)
        with finishing(job):
            _set_findings(job, [str(finding) for finding in findings])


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
