"""Which board someone is shown. The policy decides on every request, and only then is a cache asked."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

from django.http import Http404

from ..challenges.models import Phase
from ..core.refusals import require
from ..submissions.policy import why_not_see_board
from ..teams.policy import Viewer
from . import exports
from .board import Board
from .models import Freeze, Publication, Standings
from .states import State, unpublished_state
from .table import Table

KEPT = 24  # editions of each kind in a process; one of 1,000 teams takes about 4 MB


@dataclass(eq=False)
class Edition:
    """One state of a board, the same for all who may see it. Threads share it, and never change it."""

    state: State
    board: Board | None  # None until there is something to rank by
    frozen_at: datetime | None = None
    published: exports.Published | None = None

    @cached_property
    def table(self) -> Table | None:
        return Table(self.board) if self.board and self.board.places else None

    @cached_property
    def json(self) -> bytes:
        document = exports.Leaderboard.of(self.state, self.board, self.frozen_at, self.published)
        return document.model_dump_json().encode()

    @cached_property
    def csv(self) -> bytes:
        return exports.as_csv(self.board)


def current(viewer: Viewer, phase: Phase) -> Edition:
    """The latest publication, which is for everyone; else the frozen or live board, or a refusal."""
    if phase.published_at:
        return published(phase)
    require(why_not_see_board(viewer, phase))
    pointers = Phase.objects.filter(pk=phase.pk).order_by()
    standings, freeze_state, frozen_at, snapshot = pointers.values_list(
        "standings__stamp", "freeze__state", "freeze__frozen_at", "freeze__stamp"
    ).get()
    state = unpublished_state(freeze_state)
    return _unpublished(phase.pk, state, frozen_at, snapshot if state == "frozen" else standings)


def previewed(frozen: Freeze) -> Edition:
    """For organizers and admins."""
    return _unpublished(frozen.phase_id, "frozen", frozen.frozen_at, frozen.stamp)


def published(phase: Phase, version: int | None = None) -> Edition:
    for number, content_hash in phase.publications.values_list("version", "content_hash"):
        if version in (None, number):
            return _published(phase.pk, phase.slugs, content_hash)
    raise Http404("There is no such version.")


@lru_cache(KEPT)
def _unpublished(phase: int, state: State, frozen_at: datetime | None, stamp: UUID | None) -> Edition:
    """A worker may have stored a newer board since `stamp` was read. No later request asks for that stamp."""
    rows: Any = Freeze.objects if state == "frozen" else Standings.objects
    board = rows.filter(phase=phase).values_list("board", flat=True).first() if stamp else None
    return Edition(state, board and Board.model_validate(board), frozen_at)


@lru_cache(KEPT)
def _published(phase: int, slugs: tuple[str, str, str], content_hash: str) -> Edition:
    row = Publication.objects.get(phase=phase, content_hash=content_hash)
    return Edition("final", Board.model_validate(row.board), row.frozen_at, exports.Published.of(row, slugs))
