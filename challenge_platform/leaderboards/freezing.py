"""Freezing and unfreezing, and what stands between a freeze and its publication."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from evaluation.ranking import wording

from ..accounts.models import User
from ..challenges import boards
from ..challenges.audit import record
from ..challenges.models import Phase
from ..challenges.policy import require_organizer
from ..core.refusals import Conflict, Refusal, require, require_reason
from ..core.windows import in_utc
from ..jobs.queue import enqueue
from ..submissions.models import Submission
from ..submissions.references import ON_THE_WAY
from ..teams.models import Team
from .basis import contending, rule_of
from .models import Freeze

NAMED = 10  # teams in one sentence


def why_not_freeze(phase: Phase) -> Refusal | None:
    if Freeze.objects.filter(phase=phase).exists():
        return Conflict("This leaderboard is already frozen.")
    if not contending(phase).exclude(attempt=None).exists():
        return Conflict("There is nothing to freeze: this phase has no entries.")
    return None


@transaction.atomic
def freeze(actor: User | None, phase: Phase) -> Freeze:
    """From now on only the entries confirmed so far count. A worker takes the snapshot."""
    require_organizer(actor, phase.challenge)
    phase = boards.lock(phase)
    rule_of(phase)
    require(why_not_freeze(phase))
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
        """On our side, and not followed by another entry of the team."""
        later = self._in_time_of_same_team.filter(confirmed_at__gt=OuterRef("confirmed_at"))
        return _entries(self.phase, Submission.State.FAILED, self.instant).filter(~Exists(later))

    @property
    def _late(self) -> QuerySet[Submission]:
        return contending(self.phase).filter(confirmed_at__gt=self.instant).exclude(attempt=None)

    @property
    def _in_time_of_same_team(self) -> QuerySet[Submission]:
        own = self.phase.submissions.filter(team=OuterRef("team"), confirmed_at__lte=self.instant)
        return own.exclude(attempt=None)

    def _of_unranked_teams(self, submissions: QuerySet[Submission]) -> QuerySet[Submission]:
        return submissions.filter(~Exists(self._in_time_of_same_team), team__kind=Team.Kind.COMPETITOR)

    def waits(self) -> list[str]:
        """No snapshot is taken or published until these are over."""
        waits = []
        unscored, teams = _teams_of(self.unscored)
        if unscored:
            waits.append(f"{_count(unscored)} of {teams} {pluralize(unscored, 'is,are')} not yet scored.")
        if self.phase.references.filter(state__in=ON_THE_WAY).exists():
            waits.append("The entries are being scored again, against a new reference.")
        return waits

    @cached_property
    def omissions(self) -> list[str]:
        """Entries left out through no fault of their teams. Nothing is published until each is settled."""
        omissions = []
        failed, teams = _teams_of(self.failed)
        if failed:
            omissions.append(
                f"{_count(failed)} of {teams} failed on our side. Before publishing, have "
                f"{pluralize(failed, 'it,them')} scored again, or void {pluralize(failed, 'it,them')}."
            )
        shut_out, teams = _teams_of(self._of_unranked_teams(self._late))
        if shut_out and self.phase.closes_at:
            omissions.append(
                f"{teams} met the deadline, but came after the freeze and would not be ranked. Before "
                f"publishing, unfreeze and freeze again, or void the entr{pluralize(shut_out, 'y,ies')}."
            )
        return omissions

    def warnings(self) -> list[str]:
        phase, warnings = self.phase, []
        late, teams = _teams_of(self._late)
        if late:
            warnings.append(f"{_count(late)} of {teams} came after the freeze, too late to count.")
        if phase.published_at:
            return warnings
        refused = _entries(phase, Submission.State.REFUSED, self.instant)
        malformed, teams = _teams_of(self._of_unranked_teams(refused))
        if malformed:
            warnings.append(
                f"{teams} submitted in time, but nothing in the right format. "
                "You can extend a team's deadline, so that it sends a corrected file."
            )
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
