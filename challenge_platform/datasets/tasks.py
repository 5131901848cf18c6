from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from ..accounts.mail import notify
from ..accounts.models import User
from ..challenges.models import Challenge
from ..plumbing.jobs.registry import chore
from .models import Dataset


@chore(every=timedelta(minutes=1))
@transaction.atomic
def announce_releases() -> None:
    due = Dataset.objects.filter(announced=False, release_at__lte=timezone.now())
    for challenge in Challenge.objects.filter(is_public=True, datasets__in=due).distinct():
        datasets = [dataset for dataset in due.filter(challenge=challenge) if not dataset.is_held]
        if due.filter(pk__in=[dataset.pk for dataset in datasets]).update(announced=True):
            members = challenge.memberships.approved()
            notify(
                User.objects.filter(memberships__in=members),
                f"{challenge}: data released",
                "datasets/mail/released.txt",
                challenge=challenge,
                datasets=datasets,
                bulk=True,
            )
