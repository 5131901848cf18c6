"""The kind regression, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from evaluation import secrecy, write_example
from evaluation.kinds.regression.metrics import reducer_of
from evaluation.ranking.rule import Rule
from evaluation.reducers import reduce
from evaluation.samples import csv_text
from tests.evaluation.files import Task, reference_refusal, said

ORACLES = {
    "mae": mean_absolute_error,
    "rmse": root_mean_squared_error,
    "pearson": lambda truth, prediction: stats.pearsonr(truth, prediction).statistic,
    "spearman": lambda truth, prediction: stats.spearmanr(truth, prediction).statistic,
}
AGES = "case,age (years)\na,10\nb,20\nc,40\n"


def table(**columns):
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    return csv_text(",".join(["case", *columns]), [(f"p{k}", *row) for k, row in enumerate(rows)]).encode()


def reference(truth, options="", **files):
    return {"task.toml": f'kind = "regression"\n{options}', "truth.csv": truth, **files}


def in_samples(key, truth, prediction, weights):
    columns = {"truth:q": np.array(truth, float), "prediction:q": np.array(prediction, float)}
    return reduce(reducer_of(key, "q"), columns, np.array(weights, np.uint8))


def test_the_diabetes_table_overall_and_by_sex(tmp_path):
    features, truth = load_diabetes(return_X_y=True, scaled=False)
    prediction = LinearRegression().fit(features, truth).predict(features).round(-1)  # with many ties
    sex = features[:, 1].astype(int)
    task = Task(tmp_path, reference(table(progression=truth), **{"cases.csv": table(sex=sex)}))
    result = task.score(table(progression=prediction))
    for key, oracle in ORACLES.items():
        assert result.scores[key] == pytest.approx(oracle(truth, prediction), rel=1e-11)
        assert result.scores[f"{key}:progression"] == result.scores[key]
        expected = oracle(truth[sex == 2], prediction[sex == 2])
        assert result.strata["sex"]["2"][key].mean == pytest.approx(expected, rel=1e-11)


def test_the_agreement_that_bland_and_altman_published(tmp_path, real_data):
    meters = np.genfromtxt(real_data / "bland_altman_1986_pefr.csv", delimiter=",", names=True)
    result = Task(tmp_path, reference(table(pefr=meters["wright1"]))).score(table(pefr=meters["mini1"]))
    expected = {"n": 17, "bias": -2.117647, "sd": 38.765130, "lower": -78.097302, "upper": 73.862007}
    assert result.agreement["pefr"]["all"].model_dump() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("key", ["rmse", "pearson", "spearman"])
def test_a_resample_counts_as_its_cases_written_out(key):
    random = np.random.default_rng(0)
    truth = random.integers(0, 8, 40)
    prediction = truth + random.integers(-3, 4, 40)
    weights = random.multinomial(40, [1 / 40] * 40, size=30)
    expected = [ORACLES[key](truth.repeat(row), prediction.repeat(row)) for row in weights]
    assert in_samples(key, truth, prediction, weights) == pytest.approx(expected, rel=1e-11)


def test_a_large_offset_costs_no_digits(tmp_path):
    truth, noise = np.random.default_rng(1).integers(0, 50, (2, 200))
    result = Task(tmp_path, reference(table(time=truth + 10**14))).score(table(time=truth + noise + 10**14))
    for key, oracle in ORACLES.items():
        assert result.scores[key] == pytest.approx(oracle(truth, truth + noise), rel=1e-11)


@pytest.mark.parametrize("key", ["rmse", "pearson"])
def test_a_wild_value_spoils_no_sample_that_lacks_it(key):
    truth = [0.1, 0.2, 0.4, 0.3]
    prediction = [1e15, 0.25, 0.3, 0.35]
    expected = ORACLES[key](truth[1:], prediction[1:])
    assert in_samples(key, truth, prediction, [[0, 1, 1, 1]]) == pytest.approx([expected], rel=1e-11)


@pytest.mark.parametrize("key", ["pearson", "spearman"])
def test_equal_predictions_correlate_by_0_and_equal_truths_not_at_all(key):
    weights = [[1, 3, 3, 0], [0, 0, 2, 1], [0, 0, 0, 0]]
    values = in_samples(key, [1, 2, 0.7, 0.7], [0.1, 0.1, 0.1, 5], weights)
    assert values[0] == 0 and np.isnan(values[1:]).all()


def test_a_team_is_told_that_its_predictions_are_equal(tmp_path):
    result = Task(tmp_path, reference(AGES)).score(b"case,age\na,20\nb,20\nc,20\n")
    assert result.scores["mae"] == 10 and result.scores["pearson"] == result.scores["spearman"] == 0
    assert "All values of age are equal" in said(result.warnings)


def test_the_plain_key_is_the_mean_over_the_quantities(tmp_path):
    truth, prediction = np.random.default_rng(2).normal(size=(2, 2, 30))
    task = Task(tmp_path, reference(table(a=truth[0], b=truth[1])))
    result = task.score(table(B=prediction[1], A=prediction[0]))
    for key, oracle in ORACLES.items():
        expected = [oracle(truth[0], prediction[0]), oracle(truth[1], prediction[1])]
        assert [result.scores[f"{key}:a"], result.scores[f"{key}:b"]] == pytest.approx(expected)
        assert result.scores[key] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    ("header", "units", "ranks_by"),
    [
        ("hc_mm,FL (mm)", {"hc_mm": "mm", "FL": "mm"}, ["mae"]),
        ("age [weeks],Volume (mL)", {"age": "weeks", "Volume": "mL"}, ["mae:age", "mae:Volume"]),
        ("volume (left),volume (right)", {}, ["mae:volume (left)", "mae:volume (right)"]),
    ],
)
def test_the_header_gives_the_units_and_errors_in_different_ones_rank_apart(
    tmp_path, header, units, ranks_by
):
    truth = f"case,{header}\na,1,2\nb,3,5\n"
    task = Task(tmp_path, reference(truth))
    assert task.format.options["units"] == units
    assert Rule().resolve(task.description).metrics == ranks_by
    assert task.score(truth.encode()).scores["rmse"] == 0
    assert task.score(write_example(task.format, tmp_path).read_bytes()).warnings == []


def test_a_value_that_the_truth_lacks_is_asked_for_but_not_scored(tmp_path):
    sites = table(site=["A"] * 25 + ["B"] * 25)
    truth = table(size=[*range(28), *[""] * 22])
    task = Task(tmp_path, reference(truth, **{"cases.csv": sites}))
    assert "size has no value, and is not scored, in 22 cases" in said(task.description.warnings)
    assert "a number is missing" in task.refusal(truth)
    result = task.score(table(size=[*range(2, 30), *[999] * 22]))
    assert result.scores["mae"] == result.scores["rmse"] == 2
    # Site B has three values, which its RMSE would tell, as would that of site A with the whole.
    assert result.strata["site"]["B"]["rmse"].n == 3
    assert secrecy.without_cases(result, task.description).strata == {}


def test_options_choose_columns_and_name_units(tmp_path):
    options = 'quantities = ["age"]\nunits = { age = "months" }\nmetrics = ["rmse"]'
    task = Task(tmp_path, reference("case,sex,age\na,f,3\nb,m,7\n", options))
    assert [(each.key, each.unit) for each in task.description.metrics] == [
        ("rmse", "months"),
        ("rmse:age", "months"),
    ]
    assert "were ignored: sex" in said(task.description.warnings)
    assert task.score(b"case;Age\nA.png;3,5 months\nB.png;6,5\n").scores["rmse"] == 0.5


@pytest.mark.parametrize(
    ("submission", "cause"),
    [
        ("case,age\na,1\nb,2\n", "No row for case c"),
        ("case,age\na,1\nb,2\nc,3\nb,2\n", "Case b is on both line 3 and line 5"),
        ("case,age\na,1\nb,old\nc,3\n", "Line 3, column age: this is not a number"),
        ("case,age\na,1\nb,nan\nc,3\n", "Line 3, column age: a number is missing"),
        ("case,age\na,1\nb,1e200\nc,3\n", "too large"),
        ("case,size\na,1\nb,2\nc,3\n", "The column age is missing"),
        ("case,age,Age\na,1,1\nb,2,2\nc,3,3\n", "more than one column age"),
        ("case,age (months)\na,1\nb,2\nc,3\n", "another unit. Convert it. (expected years, found months)"),
        ({"one.csv": AGES, "two.csv": AGES}, "more than one table"),
    ],
)
def test_a_bad_submission_is_told_its_cause(tmp_path, submission, cause):
    submission = submission.encode() if isinstance(submission, str) else submission
    assert cause in Task(tmp_path, reference(AGES)).refusal(submission)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"task.toml": 'kind = "regression"'}, "The truth is missing"),
        (reference("case\na\nb\n"), "no column of values"),
        (reference("case,age\na,5\nb,5\n"), "age needs at least two different values"),
        (reference(AGES + "a,11\n"), "Case a is on both line 2 and line 5"),
        (reference("case,age,sex\na,1,f\nb,2,m\n"), "column sex: this is not a number"),
        (reference("case,age,patient\na,1,1\nb,2,2\n"), "Move it to cases.csv"),
        (reference(AGES, 'quantities = ["size"]'), "The column size is missing"),
        (reference(AGES, 'units = { size = "mm" }'), "size, which is no quantity"),
        (reference(AGES, **{"cases.csv": "case\na\nb\n"}), "It lacks case c"),
    ],
)
def test_a_bad_reference_is_told_its_cause(tmp_path, files, cause):
    assert cause in reference_refusal(tmp_path, files)


def test_a_patients_cases_are_resampled_together(tmp_path):
    task = Task(tmp_path, reference(AGES, **{"cases.csv": "case,patient\nc,x\nb,y\na,x\n"}))
    assert task.format.cases == ["a", "b", "c"] and task.description.patients == [0, 1, 0]
