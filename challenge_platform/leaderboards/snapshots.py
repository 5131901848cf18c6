"""The job that takes a freeze's snapshot."""

import io
import uuid
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q

from evaluation.ranking.snapshot import Participation, Snapshot

from ..challenges import boards
from ..challenges.audit import record
from ..plumbing.core.refusals import Conflict
from ..plumbing.files.services import store
from ..plumbing.jobs.models import Job
from ..plumbing.jobs.queue import enqueue, finishing
from ..plumbing.jobs.registry import chore, handler
from ..teams.models import Team
from .basis import Basis
from .board import Board
from .jobs import REPORT, SNAPSHOT
from .models import Freeze, Publication, Report
from .readiness import Readiness
from .rosters import take_rosters


def give_up(job: Job) -> None:
    Freeze.objects.filter(phase=int(job.target)).update(state=Freeze.State.FAILED, error=job.error)


@handler(SNAPSHOT, give_up=give_up)
def take_snapshot(job: Job) -> None:
    basis = Basis.current(job.target)
    if basis is None or basis.freeze is None or Readiness(basis.phase, basis.freeze).waits():
        return
    phase = basis.phase
    this_freeze = Freeze.objects.filter(pk=basis.freeze.pk)
    try:
        taken = this_freeze.filter(basis=basis.digest, context=basis.context)
        fields = {} if taken.exists() else _take(basis)
    except Conflict as conflict:
        with finishing(job):
            this_freeze.update(state=Freeze.State.FAILED, error=str(conflict))
        return

    with finishing(job):
        if Basis(boards.lock(phase), basis.freeze).digest != basis.digest:  # changed while we worked
            return enqueue(SNAPSHOT, phase.pk)
        frozen = this_freeze.defer("board").first()
        if frozen and not taken.update(state=Freeze.State.READY, error="") and fields:
            this_freeze.update(state=Freeze.State.READY, error="", **fields)
            Report.objects.filter(freeze=frozen).delete()
            enqueue(REPORT, Report.objects.create(freeze=frozen).pk)
            again = " again, as what it rests on had changed" if frozen.snapshot_id else ""
            record(None, phase.challenge, "board.snapshot", f"Took the snapshot of {phase}{again}")


@chore(timedelta(seconds=10))
def catch_up() -> None:
    """For what moves no board: a refused reference that ends a wait, or another task's change of rule."""
    published = Publication.objects.filter(phase=OuterRef("phase"), basis=OuterRef("basis"))
    unpublished = Freeze.objects.filter(
        Q(~Exists(published), state=Freeze.State.READY) | Q(state=Freeze.State.WAITING)
    )
    for frozen in unpublished.select_related("phase__task__challenge").defer("board"):
        phase = frozen.phase
        if frozen.state == Freeze.State.READY and frozen.context == Basis(phase, frozen).context:
            continue
        under_way = SNAPSHOT.jobs().unfinished().filter(target=phase.pk)
        if not under_way.exists() and not Readiness(phase, frozen).waits():
            enqueue(SNAPSHOT, phase.pk)


def _take(basis: Basis) -> dict[str, object]:
    from . import entries

    counted, _ = entries.counted(basis)
    if not counted:
        raise Conflict("No entry that was confirmed before the freeze counts.")
    reference = basis.reference
    with transaction.atomic():  # a team's first entry may have been on its way in at the freeze
        take_rosters(boards.lock(basis.phase))
        rosters = {roster.team_id: roster for roster in basis.phase.rosters.all()}
    for team, entry in counted:
        entry.affiliations = rosters[team.pk].affiliations
        entry.disclosure = rosters[team.pk].commercial_interest
        entry.commercial = bool(entry.disclosure)

    results = entries.results_of([entry for _, entry in counted], reference)
    versions = results.values_list("evaluator_version", flat=True)
    snapshot = Snapshot.freeze(
        reference.description,
        basis.rule.as_rule(),
        [entry for _, entry in counted],
        basis.secret_seed,
        **basis.titles,
        counts=basis.phase.counts,
        frozen_at=basis.frozen_at,
        evaluator_version=", ".join(sorted(set(versions))),
        reference_sha256=reference.file.sha256,
        disqualified=basis.disqualified,
        participation=_participation(basis),
        rule_changes=basis.rule_changes,
        awards=basis.awards,
    )
    return {
        "snapshot": store(io.BytesIO(snapshot.model_dump_json().encode()), "snapshot.json"),
        "canonical": store(io.BytesIO(snapshot.canonical()), "canonical.json"),
        "reference": reference,
        "basis": basis.digest,
        "context": basis.context,
        "stamp": uuid.uuid4(),
        "board": Board.of(basis, counted, snapshot.ranking.rows, snapshot).model_dump(mode="json"),
    }


def _participation(basis: Basis) -> Participation:
    assert basis.freeze
    sent = basis.phase.submissions.filter(
        team__kind=Team.Kind.COMPETITOR, sequence__lte=basis.freeze.sequence
    )
    counts = sent.exclude(attempt=None).aggregate(
        submitted=Count("team", distinct=True), submissions=Count("pk")
    )
    return Participation(**basis.freeze.team_counts, **counts)
