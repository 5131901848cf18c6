"""Which results and pictures someone may see, beyond `submissions.policy`."""

from functools import lru_cache

from django.db.models import Q, QuerySet

from ..challenges.models import Phase, Reference
from ..challenges.policy import reference_of
from ..core.refusals import Conflict, Denied, Refusal, require
from ..leaderboards.board import Board
from ..leaderboards.models import Publication
from ..submissions.models import Result, Submission
from ..submissions.policy import visible_submissions, why_not_see_scores
from ..teams.policy import Viewer, why_not_see_truth


def result_of(viewer: Viewer, submission: Submission) -> Result:
    """For one of the viewer's `visible_submissions`."""
    require(why_not_see_scores(viewer, submission.phase))
    result = submission.current_result()
    if result is None:
        raise Conflict(f"This submission has no scores: {submission.get_state_display().lower()}.")
    return result


def why_not_see_agreement_plot(viewer: Viewer, phase: Phase) -> Refusal | None:
    if phase.published_at or not why_not_see_truth(viewer, phase.reference_id):
        return None
    return Denied("The plots show the experts' own values, so they appear once the ranking is published.")


def viewable_reference(viewer: Viewer, phase: Phase) -> Reference:
    require(why_not_see_truth(viewer, phase.reference_id))
    return reference_of(phase)


@lru_cache(maxsize=32)
def _published_entries(content_hash: str) -> list[str]:
    board = Publication.objects.filter(content_hash=content_hash).values_list("board", flat=True)[0]
    return [place.id for place in Board.model_validate(board).places]


def viewable_entries(viewer: Viewer, phase: Phase) -> QuerySet[Submission]:
    """For the case viewer: those whose scores this person may know, their own and those published."""
    require(why_not_see_truth(viewer, phase.reference_id))
    scored = phase.submissions.filter(state=Submission.State.SCORED)
    if viewer.is_organizer:
        return scored
    latest = phase.publications.values_list("content_hash", flat=True).first()
    known = Q(pk__in=_published_entries(latest) if latest else [])
    if not why_not_see_scores(viewer, phase):
        known |= Q(pk__in=visible_submissions(viewer).values("pk"))
    return scored.filter(known)
