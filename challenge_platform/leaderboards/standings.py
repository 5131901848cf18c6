"""The jobs that keep the live board up to date: the order at once, its rank intervals when there is time."""

import uuid
from collections.abc import Sequence
from typing import Any

from evaluation.ranking.records import Row

from ..challenges.boards import RANK
from ..plumbing.core.refusals import Conflict
from ..plumbing.jobs.models import Job
from ..plumbing.jobs.queue import enqueue, finishing
from ..plumbing.jobs.registry import handler
from .basis import Basis, digest
from .board import Board
from .freezing import take_snapshot_later
from .jobs import RANK_INTERVALS
from .models import Freeze, Standings


@handler(RANK)
def update_standings(job: Job) -> None:
    basis = Basis.current(job.target)  # the version is read first, so the entries are at least as new
    if basis is None:
        return
    phase = basis.phase
    try:
        board, fields = _compute(basis)
    except Conflict:  # no reference, or a rule that does not fit it: an old board would be a wrong one
        board, fields = None, {"ranked": "", "board": None, "no_better": []}
    frozen_on = basis.digest if board and basis.frozen_at else ""
    up_to_date = Freeze.objects.filter(phase=phase, state=Freeze.State.READY, basis=frozen_on)
    with finishing(job):
        if basis.frozen_at and not up_to_date.exists():
            take_snapshot_later(phase)
        Standings.objects.bulk_create([Standings(phase=phase)], ignore_conflicts=True)
        no_newer = Standings.objects.filter(phase=phase, version__lte=phase.board_version)
        stored = no_newer.update(version=phase.board_version, stamp=uuid.uuid4(), **fields)
        if stored and board and board.lacks_intervals and not basis.frozen_at:  # a snapshot has its own
            enqueue(RANK_INTERVALS, phase.pk)


def _compute(basis: Basis) -> tuple[Board, dict[str, Any]]:
    from evaluation.ranking.order import rank

    from . import entries

    counted, bests = entries.counted(basis)
    ranked = _ranked(basis, [entry.id for _, entry in counted])
    same = Standings.objects.filter(phase=basis.phase, ranked=ranked).values_list("board", flat=True).first()
    rows: Sequence[Row]
    if same:  # as after an entry that did not beat its team's best
        rows = Board.model_validate(same).places
    else:
        rows = rank([entry for _, entry in counted], basis.rule, basis.scoring).rows
    board = Board.of(basis, counted, rows)
    return board, {
        "ranked": ranked,
        "bests": bests,
        "no_better": entries.no_better(basis),
        "board": board.model_dump(mode="json"),
    }


def _ranked(basis: Basis, entry_ids: list[str]) -> str:
    return digest(basis.rule, basis.reference.pk, basis.phase.is_sealed, entry_ids)


@handler(RANK_INTERVALS)
def add_intervals(job: Job) -> None:
    from evaluation.ranking.order import rank

    from . import entries

    basis = Basis.current(job.target)
    if (
        basis is None
        or Standings.objects.filter(phase=basis.phase, version__lt=basis.phase.board_version).exists()
    ):
        return  # the standings are about to change, and will ask again
    try:
        counted = [entry for _, entry in entries.counted(basis)[0]]
        ranking = rank(counted, basis.rule, basis.scoring, uncertainty=True)
    except Conflict:
        return
    intervals = {row.id: row.interval for row in ranking.rows}
    ranked = _ranked(basis, [entry.id for entry in counted])
    with finishing(job):
        if (
            standings := Standings.objects.select_for_update()
            .filter(phase=basis.phase, ranked=ranked)
            .first()
        ):
            board = Board.model_validate(standings.board)
            for place in board.places:
                place.interval = intervals[place.id]
            standings.board, standings.stamp = board.model_dump(mode="json"), uuid.uuid4()
            standings.save(update_fields=["board", "stamp"])
