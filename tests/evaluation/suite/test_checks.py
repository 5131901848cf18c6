"""Each check of the suite can fail, and names its cause."""

from dataclasses import replace

import pytest

from evaluation.ranking.contest import Contest
from evaluation.ranking.rule import Rule
from evaluation.samples import csv_text
from evaluation.suite import CHECKS, Sample, check_kind, faults_of
from tests.evaluation.files import folder
from tests.support.plug_ins import install


def labels(letters):
    names = ["sick" if letter == "s" else "well" for letter in letters]
    return csv_text("case,label", enumerate(names, 1))


SAMPLE = Sample(
    name="nine cases",
    reference={
        "task.toml": 'kind = "labels"\nclasses = ["well", "sick"]',
        "cases.csv": csv_text("case,site", enumerate("AAAABBBBB", 1)),
        "truth.csv": labels("ssswwwwww"),
    },
    other_truth={"truth.csv": labels("wwwssssss")},
    perfect={"labels.csv": labels("ssswwwwww")},
    best={"accuracy": 100, "balanced_accuracy": 100, "recall": 100},
    flawed={"labels.csv": labels("swswwwwws")},
    malformed=[{"labels.csv": "case,label\n1,unsure"}],
)

# The broken kind, the check that must find it out, and some of its words.
FAULTS = [
    ("EmptyExample", "example_passes_the_check", "No row for 9 cases"),
    ("LaxCheck", "check_and_score_refuse_alike", "the check accepts it"),
    ("CrashingCheck", "check_and_score_refuse_alike", "labels.csv full of other bytes"),
    ("CrashingOnItsReference", "damaged_reference_is_refused", "the reference without truth.csv"),
    ("SilentOnUnusedFiles", "unused_files_are_named", "misplaced.csv"),
    ("UnknownTieBreaker", "metrics_are_declared", "acuracy"),
    ("TupleInItsFormat", "results_are_plain_json", "Description.format"),
    ("Forgetful", "scoring_is_repeatable", "another result"),
    ("DividingByAllCases", "perfect_entry_is_best_everywhere", "recall is 0 for site B"),
    ("UpsideDown", "flawed_entry_is_worse", "accuracy is 77.7778 on all cases, which beats 100"),
    ("CountingEachCaseOnce", "reducers_agree_with_cases_written_out", "recall is"),
    ("ScoringApart", "publication_verifies", "accuracy is 78 in its result"),
    ("CountsInItsFormat", "teams_see_nothing_of_the_truth", "`format`"),
    ("TellingWarning", "teams_see_nothing_of_the_truth", "Are the classes swapped?"),
    ("TellingRefusal", "teams_see_nothing_of_the_truth", "Case 1 should be sick"),
    ("NotSecret", "telling_values_are_secret", "a label or a few numbers"),
    ("NotSecretWithMasks", "telling_values_are_secret", "The observation sick"),
    ("NoTruthFiles", "truth_is_searched_for", "truth.csv holds truth"),
    ("NoTruthValues", "truth_is_searched_for", "the same for both truths"),
    ("TellingInstructions", "teams_see_nothing_of_the_truth", "`instructions`"),
    ("UndrawnPlot", "plots_and_pictures_are_drawn", "lists the plot roc"),
    ("PromisingPictures", "plots_and_pictures_are_drawn", "`case_view` gives none"),
    ("MisspeltProtocol", "protocols_are_valid", "clases is not an option"),
    ("AskingNothing", "set_up_knows_its_own_files", "no questions"),
]


@pytest.fixture
def installed(monkeypatch, tmp_path):
    return lambda name: install(monkeypatch, tmp_path, "labels", f"tests.evaluation.suite.broken:{name}")


def test_the_kind_passes_before_it_is_broken(installed):
    installed("Sound")
    check_kind([SAMPLE])


@pytest.mark.parametrize("kind, check, words", FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_fault_is_found(installed, monkeypatch, kind, check, words):
    installed(kind)
    monkeypatch.setattr("evaluation.suite.CHECKS", [each for each in CHECKS if each.__name__ == check])
    assert words in faults_of(SAMPLE)[check]


def test_each_check_is_seen_to_fail():
    assert {check for _, check, _ in FAULTS} == {check.__name__ for check in CHECKS}


@pytest.mark.parametrize(
    "change, words",
    [
        ({"other_truth": {}}, "must change the perfect entry's scores"),
        ({"flawed": SAMPLE.perfect}, "as good as the perfect one"),
        ({"best": {"accuracy": 100}}, "`best` lacks recall"),
        ({"malformed": [SAMPLE.flawed]}, r"malformed\[0\] is not refused"),
    ],
)
def test_a_sample_that_would_prove_nothing_fails(installed, change, words):
    installed("Sound")
    with pytest.raises(AssertionError, match=words):
        check_kind([replace(SAMPLE, **change)])


def test_the_example_of_0_1_0_fails(installed):
    installed("Old")
    with pytest.raises(AssertionError) as failed:
        check_kind([SAMPLE])
    # Site A has three of the three sick cases, and one of the six others: (3 * 150 + 75) / 4.
    assert "A perfect entry's balanced_accuracy is 131.25 for site A" in str(failed.value)
    assert "is_secret=True" in str(failed.value)


def test_the_example_of_0_1_0_still_ranks(installed, tmp_path):
    installed("Old")
    reference = folder(tmp_path / "reference", SAMPLE.reference)
    folder(tmp_path, {"cautious.csv": labels("wwwwwwwww"), "bold.csv": labels("sssssssww")})
    contest = Contest(reference, [tmp_path / "cautious.csv", tmp_path / "bold.csv"], [], Rule(), None)
    scores = [(row.id, row.score) for row in contest.snapshot.ranking.rows]
    assert scores == [("bold", pytest.approx((100 + 100 / 3) / 2)), ("cautious", pytest.approx(50))]
