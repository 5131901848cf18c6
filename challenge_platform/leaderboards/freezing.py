"""Freezing and unfreezing, and what stands between a freeze and its publication."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Max, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from evaluation.ranking import wording

from ..accounts.models import User
from ..challenges import boards
from ..challenges.audit import record
from ..challenges.models import Phase
from ..challenges.policy import require_organizer
from ..core.refusals import Conflict, require_reason
from ..core.windows import in_utc
from ..jobs.queue import enqueue
from ..submissions.models import Submission
from ..submissions.references import ON_THE_WAY
from .basis import contending, rule_of
from .models import Freeze

NAMED = 10  # teams in one sentence


@transaction.atomic
def freeze(actor: User | None, phase: Phase) -> Freeze:
    """From now on only the entries confirmed so far count. A worker takes the snapshot."""
    require_organizer(actor, phase.challenge)
    phase = boards.lock(phase)
    if Freeze.objects.filter(phase=phase).exists():
        raise Conflict("This leaderboard is already frozen.")
    rule_of(phase)
    if not contending(phase).exclude(attempt=None).exists():
        raise Conflict("There is nothing to freeze: this phase has no entries.")
    frozen = Freeze.objects.create(phase=phase, frozen_at=timezone.now())
    record(actor, phase.challenge, "board.freeze", f"Froze the leaderboard of {phase}")
    boards.board_changed(phase)  # the standings ask for the snapshot
    return frozen


@transaction.atomic
def unfreeze(actor: User | None, phase: Phase, reason: str) -> None:
    require_organizer(actor, phase.challenge)
    phase = boards.lock(phase)
    frozen = freeze_of(phase)
    summary = f"Unfroze the leaderboard of {phase}, which was frozen on {in_utc(frozen.frozen_at)}"
    record(actor, phase.challenge, "board.unfreeze", summary, require_reason(reason))
    frozen.delete()
    boards.board_changed(phase)


@transaction.atomic
def retake(actor: User | None, phase: Phase) -> None:
    """Bring the snapshot up to date, for the same instant."""
    require_organizer(actor, phase.challenge)
    freeze_of(boards.lock(phase))
    take_snapshot_later(phase)


def take_snapshot_later(phase: Phase) -> None:
    boards.lock(phase)
    if Freeze.objects.filter(phase=phase).update(state=Freeze.State.WAITING, error=""):
        enqueue("snapshot", phase.pk)


def find_freeze(phase: Phase) -> Freeze | None:
    return Freeze.objects.filter(phase=phase).select_related("snapshot", "report").defer("board").first()


def freeze_of(phase: Phase) -> Freeze:
    if frozen := find_freeze(phase):
        return frozen
    raise Conflict("This leaderboard is not frozen.")


def ready_freeze(phase: Phase) -> Freeze:
    frozen = freeze_of(phase)
    if frozen.state != Freeze.State.READY:
        raise Conflict(frozen.error or "The snapshot is still being taken.")
    return frozen


def _entries(phase: Phase, state: Submission.State, until: datetime) -> QuerySet[Submission]:
    return contending(phase).filter(state=state, confirmed_at__lte=until).order_by("confirmed_at")


def _teams_of(submissions: QuerySet[Submission]) -> tuple[int, str]:
    names = list(submissions.order_by("confirmed_at").values_list("team__name", flat=True))
    teams = [f"“{name}”" for name in dict.fromkeys(names)]
    others = [f"{len(teams) - NAMED} more"] if len(teams) > NAMED else []
    return len(names), wording.listing(teams[:NAMED] + others)


def _count(entries: int) -> str:
    return f"{entries} entr{pluralize(entries, 'y,ies')}"


@dataclass
class Readiness:
    """How things stand for a freeze at `instant`."""

    phase: Phase
    instant: datetime

    @property
    def unscored(self) -> QuerySet[Submission]:
        return _entries(self.phase, Submission.State.QUEUED, self.instant)

    @property
    def failed(self) -> QuerySet[Submission]:
        return _entries(self.phase, Submission.State.FAILED, self.instant)

    def waits(self) -> list[str]:
        """No snapshot is taken or published until these are over."""
        waits = []
        unscored, teams = _teams_of(self.unscored)
        if unscored:
            waits.append(f"{_count(unscored)} of {teams} {pluralize(unscored, 'is,are')} not yet scored.")
        if self.phase.references.filter(state__in=ON_THE_WAY).exists():
            waits.append("The entries are being scored again, against a new reference.")
        return waits

    def warnings(self) -> list[str]:
        phase, warnings = self.phase, []
        failed, teams = _teams_of(self.failed)
        if failed:
            left_out = (
                "It is left out unless you have it"
                if failed == 1
                else "They are left out unless you have them"
            )
            warnings.append(f"{_count(failed)} of {teams} failed on our side. {left_out} scored again.")
        late, teams = _teams_of(contending(phase).filter(confirmed_at__gt=self.instant).exclude(attempt=None))
        if late:
            warnings.append(f"{_count(late)} of {teams} came after the freeze, too late to count.")
        if phase.published_at:
            return warnings
        ends = "Later entries do not count, and publishing ends the phase."
        extended = phase.allowances.aggregate(until=Max("closes_at"))["until"]
        if phase.closes_at is None:
            warnings.append(f"This phase has no deadline, so it is still open. {ends}")
        elif phase.closes_at > self.instant:
            warnings.append(
                f"The freeze comes before the phase's deadline, {in_utc(phase.closes_at)}. {ends}"
            )
        elif extended and extended > self.instant:
            warnings.append(f"The freeze comes before a team's extended deadline, {in_utc(extended)}. {ends}")
        return warnings
