"""Which board someone is shown. The policy decides on every request, and only then is a cache asked."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

from django.http import Http404

from ..challenges.models import Phase
from ..plumbing.core.refusals import Refusal
from ..submissions.policy import why_not_see_board
from ..teams.policy import Viewer
from . import exports
from .board import Board
from .models import Freeze, Publication, Standings
from .states import State, unpublished_state
from .table import Table

KEPT = 100  # boards and published versions, in each process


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
    edition = visible(viewer, [phase])[phase]
    if isinstance(edition, Refusal):
        raise edition
    return edition


def visible(viewer: Viewer, phases: list[Phase]) -> dict[Phase, Edition | Refusal]:
    """The latest publication, which is for everyone; else the frozen or live board, or why it is hidden."""
    found: dict[Phase, Edition | Refusal] = {}
    final, open_to_viewer = {}, {}
    for phase in phases:
        if phase.published_at:
            final[phase.pk] = phase
        elif refusal := why_not_see_board(viewer, phase):
            found[phase] = refusal
        else:
            open_to_viewer[phase.pk] = phase

    if final:
        rows = Publication.objects.filter(phase__in=final).order_by("version")
        latest = {row[0]: row[1:] for row in rows.values_list("phase", "version", "content_hash")}
        found |= {phase: _published(phase, *latest[pk]) for pk, phase in final.items()}
    if open_to_viewer:
        pointers = Phase.objects.filter(pk__in=open_to_viewer).order_by()
        for pk, standings, freeze_state, frozen_at, snapshot in pointers.values_list(
            "pk", "standings__stamp", "freeze__state", "freeze__frozen_at", "freeze__stamp"
        ):
            state = unpublished_state(freeze_state)
            stamp = snapshot if state == "frozen" else standings
            found[open_to_viewer[pk]] = _unpublished(pk, state, frozen_at, stamp)
    return {phase: found[phase] for phase in phases}


def previewed(frozen: Freeze) -> Edition:
    """For organizers and admins."""
    return _unpublished(frozen.phase_id, "frozen", frozen.frozen_at, frozen.stamp)


def published(phase: Phase, version: int | None = None) -> Edition:
    for number, content_hash in phase.publications.values_list("version", "content_hash"):
        if version in (None, number):
            return _published(phase, number, content_hash)
    raise Http404("There is no such version.")


class Slot:
    """Holds one edition, so that a busy board's past ones take no memory."""

    def __init__(self) -> None:
        self.lock = threading.Lock()  # of the requests that meet a new board, one loads it
        self.held: dict[Hashable, Edition] = {}

    def get(self, key: Hashable, load: Callable[[], Edition]) -> Edition:
        with self.lock:
            if key not in self.held:
                self.held = {key: load()}
            return self.held[key]


@lru_cache(KEPT)
def _slot(phase: int, version: int | None) -> Slot:
    return Slot()


def _unpublished(phase: int, state: State, frozen_at: datetime | None, stamp: UUID | None) -> Edition:
    def load() -> Edition:
        # A worker may have stored a newer board since `stamp` was read. No later request asks for that stamp.
        rows: Any = Freeze.objects if state == "frozen" else Standings.objects
        board = rows.filter(phase=phase).values_list("board", flat=True).first() if stamp else None
        return Edition(state, board and Board.model_validate(board), frozen_at)

    return _slot(phase, None).get((state, frozen_at, stamp), load)


def _published(phase: Phase, version: int, content_hash: str) -> Edition:
    def load() -> Edition:
        row = phase.publications.get(version=version)
        about = exports.Published.of(row, phase.slugs)
        return Edition("final", Board.model_validate(row.board), row.frozen_at, about)

    return _slot(phase.pk, version).get((content_hash, phase.slugs), load)
