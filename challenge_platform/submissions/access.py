from uuid import UUID

from django.shortcuts import get_object_or_404

from ..challenges.models import Phase
from ..teams.access import signed_in
from ..teams.policy import Viewer
from .models import Submission
from .policy import visible_submissions


def find_submission(viewer: Viewer, phase: Phase, submission: UUID) -> Submission:
    """Another team's submission is as unknown as one that does not exist."""
    signed_in(viewer.user)  # the link in a receipt leads through signing in
    visible = visible_submissions(viewer).select_related("team", "file", "note")
    found = get_object_or_404(visible, phase=phase, pk=submission)
    found.phase = phase
    return found
