"""Regions that raters left empty. Every expected value is worked out by hand."""

import math

import numpy as np
import pytest

from tests.evaluation.files import Task, encoded

SIDE = 20
DIAGONAL = math.hypot(SIDE, SIDE) / 2


def mask(*boxes):
    """Each box is (label, top, left, side)."""
    pixels = np.zeros((SIDE, SIDE), np.uint8)
    for label, top, left, side in boxes:
        pixels[top : top + side, left : left + side] = label
    return encoded(pixels)


BLANK = mask()
LESION = mask((1, 4, 4, 6))
STRAY = mask((1, 18, 18, 1))


def files(options, raters):
    """`raters` gives each one's masks, in the order of the cases."""
    count = len(next(iter(raters.values())))
    reference = {
        "task.toml": f'kind = "segmentation"\nmetrics = ["dice", "msd"]\n{options}',
        "cases.csv": "case,pixel_mm\n" + "".join(f"c{number},0.5\n" for number in range(count)),
    }
    for rater, masks in raters.items():
        reference |= {f"masks/{rater}/c{number}.png": each for number, each in enumerate(masks)}
    return reference


def entry(*masks):
    return {f"c{number}.png": each for number, each in enumerate(masks)}


def test_siding_with_most_raters_wins(tmp_path):
    raters = {"a": [LESION, BLANK], "b": [LESION, BLANK], "c": [LESION, BLANK], "d": [LESION, LESION]}
    task = Task(tmp_path, files("", raters))
    with_most = task.score(entry(LESION, BLANK))
    assert (with_most.scores["dice"], with_most.failures) == (87.5, [])
    assert task.score(entry(LESION, LESION)).scores["dice"] == 62.5
    assert task.score(entry(LESION, STRAY)).failures == ["c1"]


def test_siding_with_most_raters_wins_for_a_label_too(tmp_path):
    organ = mask((1, 2, 2, 8))
    both = mask((1, 2, 2, 8), (2, 12, 12, 4))
    task = Task(
        tmp_path,
        files("labels = { organ = 1, tumor = 2 }", {"a": [organ], "b": [organ], "c": [organ], "d": [both]}),
    )
    assert task.score(entry(organ)).labels["tumor"]["dice"].mean == 75
    assert task.score(entry(both)).labels["tumor"]["dice"].mean == 25


HALF_HEALTHY = {"a": [LESION] * 5 + [BLANK] * 5}


def test_perfect_rewards_a_blank_and_punishes_anything_else(tmp_path):
    task = Task(tmp_path, files('empty = "perfect"', HALF_HEALTHY))
    assert task.score(entry(*[LESION] * 5, *[BLANK] * 5)).scores == {"dice": 100, "msd": 0}
    stray = task.score(entry(*[LESION] * 5, *[STRAY] * 4, BLANK))
    assert stray.scores == pytest.approx({"dice": 60, "msd": 0.4 * DIAGONAL})


def test_skip_counts_false_alarms_apart(tmp_path):
    task = Task(tmp_path, files('empty = "skip"', HALF_HEALTHY))
    stray = task.score(entry(*[LESION] * 5, *[STRAY] * 4, BLANK))
    assert stray.scores == {"dice": 100, "msd": 0, "false_alarm_rate": 80, "false_alarm_volume": 0.2}
    assert stray.failures == []
    blank = task.score(entry(*[BLANK] * 10))
    assert (blank.scores["dice"], blank.scores["false_alarm_rate"], len(blank.failures)) == (0, 0, 5)


@pytest.mark.parametrize(
    ("option", "left_out", "invented"),
    [("", 50, 25), ('empty = "perfect"', 75, 25), ('empty = "skip"', 50, 50)],
)
def test_a_label_that_no_rater_drew(tmp_path, option, left_out, invented):
    task = Task(
        tmp_path, files(f"labels = {{ organ = 1, tumor = 2 }}\n{option}", {"a": [mask((1, 2, 2, 8))]})
    )
    half = (1, 2, 6, 8)
    assert task.score(entry(mask(half))).scores["dice"] == left_out
    assert task.score(entry(mask(half, (2, 15, 15, 2)))).scores["dice"] == invented


def test_under_skip_failing_never_lowers_the_false_alarms(tmp_path):
    task = Task(tmp_path, files('labels = [1, 2]\nempty = "skip"', {"a": [LESION]}))
    scores = task.score(entry(BLANK)).scores
    assert (scores["false_alarm_rate"], scores["false_alarm_volume"]) == (100, 100)
