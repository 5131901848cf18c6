"""Whether each phase's board is live, frozen or final."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.db.models import OuterRef, Subquery
from django.urls import reverse

from ..challenges.models import Phase
from .models import Freeze, Publication

State = Literal["live", "freezing", "frozen", "final"]
TONES: dict[State, str] = {"live": "good", "freezing": "warn", "frozen": "info", "final": "accepted"}


def unpublished_state(freeze_state: str | None) -> State:
    if freeze_state is None:
        return "live"
    return "frozen" if freeze_state == Freeze.State.READY else "freezing"


@dataclass
class BoardState:
    phase: Phase
    state: State
    frozen_at: datetime | None
    version: int | None  # of the latest publication
    awaits_admin: bool  # a snapshot is ready that has not been published

    @property
    def label(self) -> str:
        return f"Final, version {self.version}" if (self.version or 0) > 1 else self.state.capitalize()

    @property
    def tone(self) -> str:
        """The class of its badge."""
        return TONES[self.state]

    @property
    def manage_url(self) -> str:
        return reverse("leaderboards:manage", args=self.phase.slugs)

    @property
    def publish_url(self) -> str:
        return reverse("leaderboards:preview", args=self.phase.slugs)


def board_states(phases: Iterable[Phase]) -> dict[int, BoardState]:
    """By the phase's primary key, in one query."""
    by_id = {phase.pk: phase for phase in phases}
    latest = Publication.objects.filter(phase=OuterRef("pk"))[:1]
    rows = Phase.objects.filter(pk__in=by_id).values_list(
        "pk",
        "freeze__state",
        "freeze__frozen_at",
        "freeze__basis",
        Subquery(latest.values("version")),
        Subquery(latest.values("basis")),
    )
    return {
        pk: BoardState(
            phase=by_id[pk],
            state="final" if version else unpublished_state(state),
            frozen_at=frozen_at,
            version=version,
            awaits_admin=state == Freeze.State.READY and frozen != published,
        )
        for pk, state, frozen_at, frozen, version, published in rows
    }
