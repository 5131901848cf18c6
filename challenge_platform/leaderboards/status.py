"""Where a phase's board stands on its way to publication: for organizers and admins."""

from dataclasses import dataclass
from functools import cached_property

from evaluation.ranking import wording
from evaluation.ranking.rule import ResolvedRule

from ..challenges.models import Phase
from ..plumbing.core.refusals import Conflict, Refusal
from .basis import rule_of
from .freezing import find_freeze, why_not_freeze
from .models import Freeze, Publication
from .publishing import OutOfDate, deadline_to_come, versions, why_not_publish
from .readiness import Readiness
from .states import BoardState, board_states


@dataclass
class Status:
    phase: Phase

    @cached_property
    def board(self) -> BoardState:
        return board_states([self.phase])[self.phase.pk]

    @cached_property
    def freeze(self) -> Freeze | None:
        return find_freeze(self.phase)

    @cached_property
    def readiness(self) -> Readiness:
        """For the freeze, or for one made now."""
        return Readiness(self.phase, self.freeze)

    @cached_property
    def waits(self) -> list[str]:
        return self.readiness.waits()

    @cached_property
    def warnings(self) -> list[str]:
        return self.readiness.omissions + self.readiness.warnings()

    @cached_property
    def no_freezing(self) -> Refusal | None:
        return why_not_freeze(self.phase)

    @cached_property
    def publications(self) -> list[Publication]:
        return list(versions(self.phase).select_related("report"))

    @cached_property
    def no_publishing(self) -> Refusal | None:
        return why_not_publish(self.phase, self.freeze)

    @cached_property
    def deadline_to_come(self) -> str:
        return deadline_to_come(self.phase)

    @cached_property
    def award_phases(self) -> list[Phase]:
        return self.phase.task.award_phases()

    @property
    def is_out_of_date(self) -> bool:
        return isinstance(self.no_publishing, OutOfDate)

    @cached_property
    def _rule(self) -> ResolvedRule | Conflict:
        try:
            return rule_of(self.phase)
        except Conflict as conflict:
            return conflict

    @property
    def rule(self) -> ResolvedRule | None:
        return self._rule if isinstance(self._rule, ResolvedRule) else None

    @property
    def statement(self) -> str:
        """The rule in words, or why there is none."""
        reference = self.phase.reference
        if not (self.rule and reference):
            return str(self._rule)
        return wording.statement(
            self.rule,
            reference.metrics,
            failures=reference.can_fail,
            counts=self.phase.counts,
            sealed=self.phase.is_sealed,
        )
