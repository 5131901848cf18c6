from datetime import UTC, datetime

import pytest

from evaluation import open_reference
from evaluation.kits import demo


@pytest.mark.parametrize(("make", "boards"), [(demo.ct, 2), (demo.ultrasound, 8)])
def test_every_board_gets_entries_with_different_scores(make, boards, tmp_path):
    made = make(tmp_path, datetime.now(UTC), cases=2)
    assert len(made.entries) == boards
    for (task, phase), entries in made.entries.items():
        evaluator = open_reference(made.bundle / "references" / task / phase)
        scores = {evaluator.score(entry.file).scores[evaluator.prepared.rank_by] for entry in entries}
        assert len(scores) == len(entries) >= 3
        assert all(entry.seconds > 0 for entry in entries)
