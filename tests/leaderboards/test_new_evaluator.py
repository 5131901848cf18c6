"""A board after a new version of the evaluator has scored its entries again."""

import pytest

from evaluation.kinds.reconstruction.evaluator import Reconstruction
from tests.support import boards, make

pytestmark = pytest.mark.django_db


def test_the_live_board_follows_the_new_scores(monkeypatch):
    def upside_down(self, cases, **more):
        wrong = {case: {key: 1 - value for key, value in own.items()} for case, own in cases.items()}
        return super(Reconstruction, self).result(wrong, **more)

    phase = make.phase(**make.OPEN_BOARD)
    with monkeypatch.context() as earlier:
        earlier.setattr(Reconstruction, "version", "earlier")
        earlier.setattr(Reconstruction, "result", upside_down)
        boards.entered(phase, Close=0.25, Far=0.75)
    assert boards.ranks(phase) == [(1, "Far"), (2, "Close")]

    boards.entered(phase, Between=0.5)
    assert boards.ranks(phase) == [(1, "Close"), (2, "Between"), (3, "Far")]
