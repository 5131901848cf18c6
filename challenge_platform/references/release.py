"""A reference's way out: to the organizers, and in the end to everyone."""

from django.db import transaction
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from ..accounts.models import User
from ..challenges.audit import record
from ..challenges.models import Phase, Reference
from ..challenges.policy import reference_of, require_organizer
from ..datasets.services import send_and_log
from ..plumbing.core.refusals import Conflict, require, require_reason
from ..teams.policy import Viewer, why_not_see_truth
from .reference_search import unsearched_references


@transaction.atomic
def clear_reference(actor: User | None, phase: Phase, reason: str) -> None:
    """Let a reference into the public release although its headers look identifying."""
    require_organizer(actor, phase.challenge)
    reference = reference_of(phase)
    if unsearched_references().filter(pk=reference.pk).exists():
        raise Conflict("The reference is still being searched. Read what is found, and clear it then.")
    if not Reference.objects.filter(pk=reference.pk, is_held=True).update(is_held=False):
        raise Conflict("This reference is not held back.")
    summary = f"Cleared the reference of {phase} for release ({reference.file.sha256})"
    record(actor, phase.challenge, "reference.clear", summary, require_reason(reason))


def download_reference(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponseBase:
    require(why_not_see_truth(viewer, phase.reference_id))
    return send_and_log(request, viewer, reference_of(phase).file, f"Reference of {phase}")
