from datetime import UTC, datetime

import pytest

from evaluation import open_reference
from evaluation.kits import demo


@pytest.mark.parametrize(
    ("make", "cases", "boards"), [(demo.ct, 2, 2), (demo.ultrasound, 2, 8), (demo.classification, 120, 2)]
)
def test_every_board_gets_entries_with_different_scores(make, cases, boards, tmp_path):
    made = make(tmp_path, datetime.now(UTC), cases=cases)
    assert len(made.entries) == boards
    for (task, phase), entries in made.entries.items():
        evaluator = open_reference(made.bundle / "references" / task / phase)
        scores = {evaluator.score(entry.file).scores[evaluator.prepared.rank_by] for entry in entries}
        assert len(scores) == len(entries) >= 3
        assert all(entry.seconds > 0 for entry in entries)
