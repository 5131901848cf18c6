"""The ranking across tasks, of the phases that share a slug."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from evaluation.ranking.overall import overall

from ..challenges.models import Phase
from ..teams.policy import Viewer
from . import showing
from .showing import Leaderboard


@dataclass
class Listed:
    """A phase, with its board or with why this viewer may not see it."""

    phase: Phase
    leaderboard: Leaderboard | None = None
    hidden: str = ""
    unentered: bool = False  # it has closed without an entry, so it will never be published


@dataclass
class OverallPlace:
    rank: int
    team_id: int
    team: str
    mean_rank: float
    ranks: list[tuple[int, bool]]  # for each task: the rank that counted, and whether the team skipped it


@dataclass
class Overall:
    slug: str
    phases: list[Phase]  # those that it is made of
    left_out: list[Phase]  # hidden from this viewer
    is_final: bool
    places: list[OverallPlace]

    @property
    def title(self) -> str:
        return self.phases[0].title


def unentered(viewer: Viewer) -> set[int]:
    """The phases that have closed, for every team, without a team's entry."""
    closed = viewer.challenge.phases().filter(first_submitted_at=None, closes_at__lte=viewer.now)
    return set(closed.exclude(allowances__closes_at__gt=viewer.now).values_list("pk", flat=True))


def listed(viewer: Viewer, slug: str | None = None) -> list[Listed]:
    phases = viewer.challenge.phases()
    empty = unentered(viewer)
    boards = []
    for phase, found in showing.visible(viewer, list(phases.filter(slug=slug) if slug else phases)).items():
        if isinstance(found, Leaderboard):
            boards.append(Listed(phase, leaderboard=found, unentered=phase.pk in empty))
        else:
            boards.append(Listed(phase, hidden=str(found), unentered=phase.pk in empty))
    return boards


def overall_rankings(boards: list[Listed]) -> list[Overall]:
    """A hidden board plays no part, so nothing about it can be worked out from these."""
    by_slug = defaultdict(list)
    for board in boards:
        if not board.unentered:
            by_slug[board.phase.slug].append(board)
    rankings = []
    for slug, group in by_slug.items():
        entered = {
            b.phase: b.leaderboard
            for b in group
            if b.leaderboard and b.leaderboard.table and b.leaderboard.table.teams
        }
        if len(entered) > 1:
            left_out = [board.phase for board in group if board.hidden]
            is_final = all(board.leaderboard and board.leaderboard.state == "final" for board in group)
            rankings.append(Overall(slug, list(entered), left_out, is_final, _places(*entered.values())))
    return rankings


@lru_cache(4)
def _places(*tasks: Leaderboard) -> list[OverallPlace]:
    rankings = [task.ranking for task in tasks if task.ranking]
    names = {}
    ranks = {}
    for number, ranking in enumerate(rankings):
        names.update({str(place.team_id): place.team for place in ranking.ranked})
        ranks[str(number)] = {str(place.team_id): place.rank or 0 for place in ranking.ranked}
    rows = overall(ranks)
    return [
        OverallPlace(
            row.rank,
            int(row.team),
            names[row.team],
            row.mean_rank,
            [(rank, task in row.skipped) for task, rank in row.ranks.items()],
        )
        for row in rows
    ]
