import time

import pytest

from evaluation.kits.workers import Workers


def test_outcomes_keep_their_order_and_progress_counts_them():
    seen = []
    workers = Workers(3, on_progress=lambda done, total: seen.append((done, total)))
    workers.expect(6)
    outcomes = workers.map(lambda case: time.sleep(0.01 * (case % 2)) or case**2, range(6))
    assert list(outcomes) == [0, 1, 4, 9, 16, 25]
    assert seen == [(done, 6) for done in range(7)]


def test_work_does_not_run_ahead_of_its_reader():
    cases = iter(range(1000))
    next(Workers(2).map(str, cases))
    assert next(cases) == 3


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(Workers(2).map(lambda case: 1 / case, [2, 1, 0, 3]))
