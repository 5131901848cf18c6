from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from ..accounts.mail import notify
from ..accounts.models import User
from ..challenges.models import Challenge
from ..plumbing.jobs.models import UNFINISHED, Job
from ..plumbing.jobs.queue import enqueue
from ..plumbing.jobs.registry import chore, handler
from ..teams.models import Team
from . import dataset_search, reference_search
from .models import Dataset

# A long search goes behind all other work, as it always has a next step waiting.
handler("scan_dataset", priority=3, max_tries=3, give_up=dataset_search.give_up)(dataset_search.take_step)
handler("search_reference", priority=3, max_tries=3, give_up=reference_search.give_up)(
    reference_search.take_step
)
handler("warn_of_exposure")(reference_search.warn_of_exposure)


@chore(every=timedelta(minutes=1))
def resume_searches() -> None:
    """For what has no job: files that an earlier release stored, or that waited for a deleted reference."""
    unsearched = {
        "search_reference": reference_search.unsearched_references(),
        "scan_dataset": Dataset.objects.filter(is_searching=True),
    }
    for kind, rows in unsearched.items():
        busy = set(Job.objects.filter(kind=kind, state__in=UNFINISHED).values_list("target", flat=True))
        for pk in rows.values_list("pk", flat=True):
            if str(pk) not in busy:
                enqueue(kind, pk)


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
