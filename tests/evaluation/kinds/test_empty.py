"""Regions that raters left empty. Every expected value is worked out by hand."""

import math

import numpy as np
import pytest

from evaluation import open_reference
from evaluation.ranking.contest import Contest
from evaluation.ranking.rule import SCHEMES, Rule
from tests.evaluation.files import Task, encoded, folder, reference_refusal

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


def test_a_wholly_empty_case_needs_the_organizer_s_choice_unless_it_is_in_force(tmp_path):
    refusal = reference_refusal(tmp_path, files("", HALF_HEALTHY))
    assert "No rater drew anything in 5 cases" in refusal and 'empty = "skip"' in refusal
    accepted = open_reference(tmp_path / "reference")
    accepted.in_force = True
    assert accepted.score(folder(tmp_path / "blank", entry(*[BLANK] * 10))).scores["dice"] == 50


@pytest.mark.parametrize("scheme", SCHEMES)
def test_under_skip_a_blank_entry_loses_to_one_that_finds_the_lesions(tmp_path, scheme):
    reference = folder(tmp_path / "reference", files('empty = "skip"', HALF_HEALTHY))
    blank = folder(tmp_path / "blank", entry(*[BLANK] * 10))
    finder = folder(tmp_path / "finder", entry(*[mask((1, 4, 5, 6))] * 5, *[STRAY] * 5))
    rows = Contest(reference, [blank, finder], [], Rule(scheme=scheme), None).snapshot.ranking.rows
    assert [(row.id, row.interval) for row in rows] == [("finder", (1, 1)), ("blank", (2, 2))]
    assert (rows[0].values["dice"], rows[0].values["false_alarm_rate"]) == (pytest.approx(250 / 3), 100)


def test_one_label_can_rank(tmp_path):
    both = mask((1, 2, 2, 8), (2, 12, 12, 4))
    reference = folder(tmp_path / "reference", files("labels = { organ = 1, tumor = 2 }", {"a": [both]}))
    organs = folder(tmp_path / "organs", entry(mask((1, 2, 2, 8), (2, 12, 13, 4))))
    tumors = folder(tmp_path / "tumors", entry(mask((1, 2, 6, 8), (2, 12, 12, 4))))
    for key, expected in {"dice": [87.5, 75], "dice:tumor": [75, 100]}.items():
        rows = Contest(reference, [organs, tumors], [], Rule(metrics=[key]), None).snapshot.ranking.rows
        assert {row.id: row.score for row in rows} == dict(zip(["organs", "tumors"], expected, strict=True))
        assert rows[0].score == max(expected)


def test_a_patient_s_cases_are_resampled_together_and_form_no_subgroup(tmp_path):
    listed = "case,pixel_mm,Patient ID\nc0,1,P1\nc1,1,p2\nc2,1,P2\nc3,1,\nc4,1,"
    description = Task(tmp_path, files("", {"a": [LESION] * 5}) | {"cases.csv": listed}).description
    assert (description.patients, description.strata, description.warnings) == ([0, 1, 1, 2, 3], {}, [])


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
