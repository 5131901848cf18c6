from ..plumbing.jobs.queue import last_error
from ..teams.policy import Viewer
from .models import Submission


def fault_of(viewer: Viewer, submission: Submission) -> str:
    """What stopped a file on our side. It may name paths or the reference's cases, so teams are not told."""
    if not viewer.is_organizer or submission.state != Submission.State.FAILED:
        return ""
    return last_error("score" if submission.confirmed_at else "check", submission.pk)
