from datetime import timedelta

from ..datasets.models import Dataset
from ..plumbing.jobs.models import UNFINISHED, Job
from ..plumbing.jobs.queue import enqueue
from ..plumbing.jobs.registry import chore, handler
from . import arranging, dataset_search, reference_search, scoring, services  # noqa: F401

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
