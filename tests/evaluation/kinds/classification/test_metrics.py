"""Every metric against scikit-learn: on all cases, in subgroups and in resamples, with tied scores."""

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from evaluation.kinds.classification import plots
from evaluation.kinds.classification.options import METRICS
from evaluation.ranking.scoring import Scoring
from tests.evaluation.kinds.classification.tables import in_samples, table, task_of

ALL = f"metrics = {list(METRICS)}"
UNGRADED = f"metrics = {[key for key in METRICS if key != 'quadratic_kappa']}"


def sensitivity_at(truth, scores, weights, specificity=0.95):
    false, true, _ = sk.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    return 100 * true[1 - false >= specificity - 1e-12].max()


def of_calls(truth, calls, weights, labels=(0, 1)):
    both = (truth, calls)
    return {
        "accuracy": 100 * sk.accuracy_score(*both, sample_weight=weights),
        "balanced_accuracy": 100 * sk.balanced_accuracy_score(*both, sample_weight=weights),
        "macro_f1": 100 * sk.f1_score(*both, average="macro", sample_weight=weights),
        "mcc": sk.matthews_corrcoef(*both, sample_weight=weights),
        "kappa": sk.cohen_kappa_score(*both, sample_weight=weights),
        "quadratic_kappa": sk.cohen_kappa_score(
            *both, labels=list(labels), weights="quadratic", sample_weight=weights
        ),
    }


def against_the_rest(truth, calls, scores, weights):
    return {
        "sensitivity": 100 * sk.recall_score(truth, calls, sample_weight=weights),
        "specificity": 100 * sk.recall_score(truth, calls, pos_label=0, sample_weight=weights),
        "macro_f1": 100 * sk.f1_score(truth, calls, sample_weight=weights),
        "auc": sk.roc_auc_score(truth, scores, sample_weight=weights),
        "partial_auc": sk.roc_auc_score(truth, scores, sample_weight=weights, max_fpr=0.1),
        "ap": sk.average_precision_score(truth, scores, sample_weight=weights),
        "sensitivity_at_specificity": sensitivity_at(truth, scores, weights),
    }


def of_two_classes(truth, scores, weights):
    calls = (scores >= 0.5).astype(int)
    expected = against_the_rest(truth, calls, scores, weights) | of_calls(truth, calls, weights)
    for name, f1 in enumerate(sk.f1_score(truth, calls, average=None, sample_weight=weights)):
        expected[f"macro_f1:{name}"] = 100 * f1
    return expected | {"brier": sk.brier_score_loss(truth, scores, sample_weight=weights)}


def with_means(by_class):
    expected = {}
    for name, own in by_class.items():
        for key, value in own.items():
            expected[f"{key}:{name}"] = value
            expected[key] = expected.get(key, 0) + value / len(by_class)
    return expected


def assert_agrees(task, result, oracle):
    """On all cases, on half of them, and on two resamples."""
    count = len(task.format.cases)
    resamples = Scoring.of(task.description).resamples(0)[:2]
    weights = np.vstack([np.ones(count), np.arange(count) % 2, resamples]).astype(np.uint8)
    ours = {key: in_samples(task, result, key, weights) for key in result.scores}
    assert result.scores == {key: values[0] for key, values in ours.items()}
    for sample, own in enumerate(weights):
        assert {key: values[sample] for key, values in ours.items()} == pytest.approx(oracle(own))


@pytest.mark.parametrize("decimals", [0, 1, 12], ids=["two scores", "many ties", "no ties"])
def test_two_classes(tmp_path, decimals):
    random = np.random.default_rng(decimals)
    truth = (random.random(200) < 0.3).astype(int)
    scores = (0.3 * truth + 0.7 * random.random(200)).round(decimals)
    task = task_of(tmp_path, table("label", truth), ALL)
    result = task.score(table("score", scores))
    assert_agrees(task, result, lambda weights: of_two_classes(truth, scores, weights))


def test_the_breast_cancer_table(tmp_path):
    data = load_breast_cancer()
    truth = 1 - data.target[1::2]  # its 0 is malignant
    features = scale(data.data[:, :2])
    model = LogisticRegression().fit(features[::2], 1 - data.target[::2])
    scores = model.predict_proba(features[1::2])[:, 1]
    task = task_of(tmp_path, table("diagnosis", data.target_names[data.target[1::2]]), ALL)
    expected = of_two_classes(truth, scores, None)
    expected["macro_f1:benign"] = expected.pop("macro_f1:0")
    expected["macro_f1:malignant"] = expected.pop("macro_f1:1")

    assert task.score(table("score", scores)).scores == pytest.approx(expected)
    both_columns = table("malignant,benign", np.column_stack([scores, 1 - scores]))
    assert task.score(both_columns).scores == pytest.approx(expected)


def test_several_classes(tmp_path):
    random = np.random.default_rng(1)
    truth = random.choice(4, 160, p=[0.5, 0.25, 0.15, 0.1])
    scores = (random.multinomial(6, [0.25] * 4, 160) + 2 * np.eye(4)[truth]) / 8
    calls = scores.argmax(axis=1)

    def oracle(weights):
        each = {k: against_the_rest(truth == k, calls == k, scores[:, k], weights) for k in range(4)}
        return with_means(each) | {
            **of_calls(truth, calls, weights, range(4)),
            "auc": sk.roc_auc_score(truth, scores, multi_class="ovr", sample_weight=weights),
            "brier": sk.brier_score_loss(truth, scores, sample_weight=weights),
        }

    task = task_of(tmp_path, table("label", truth), ALL)
    assert_agrees(task, task.score(table("0,1,2,3", scores)), oracle)


def test_several_labels_at_once(tmp_path):
    random = np.random.default_rng(2)
    truth = (random.random((150, 3)) < [0.5, 0.2, 0.3]).astype(int)
    scores = (0.3 * truth + 0.7 * random.random((150, 3))).round(1)
    calls = (scores >= 0.5).astype(int)

    def oracle(weights):
        each = {}
        for name, own_truth, own_calls, own_scores in zip("abc", truth.T, calls.T, scores.T, strict=True):
            each[name] = of_calls(own_truth, own_calls, weights)
            each[name] |= against_the_rest(own_truth, own_calls, own_scores, weights)
            each[name]["brier"] = sk.brier_score_loss(own_truth, own_scores, sample_weight=weights)
            del each[name]["accuracy"], each[name]["quadratic_kappa"]
        return with_means(each) | {
            "accuracy": 100 * sk.accuracy_score(truth, calls, sample_weight=weights),
            "macro_f1": 100 * sk.f1_score(truth, calls, average="macro", sample_weight=weights),
            "ap": sk.average_precision_score(truth, scores, sample_weight=weights),
        }

    task = task_of(tmp_path, table("a,b,c", truth), UNGRADED)
    assert_agrees(task, task.score(table("a,b,c", scores)), oracle)


def test_a_grade_that_no_case_has_keeps_its_place_on_the_scale(tmp_path):
    truth = [0, 0, 1, 3, 3, 4, 4, 1]
    calls = [0, 1, 2, 1, 3, 4, 2, 1]
    result = task_of(tmp_path, table("grade", truth)).score(table("label", calls))
    expected = sk.cohen_kappa_score(truth, calls, labels=range(5), weights="quadratic")
    assert result.scores["quadratic_kappa"] == pytest.approx(expected)
    assert result.scores["macro_f1"] == pytest.approx(100 * sk.f1_score(truth, calls, average="macro"))


def test_a_specificity_that_is_met_exactly_counts(tmp_path):
    """One false alarm in ten is 90%, though 10 * (1 - 0.9) is less than 1."""
    options = 'metrics = ["sensitivity_at_specificity"]\nat_specificity = 0.9'
    task = task_of(tmp_path, table("label", [0, 1, 1] + [0] * 9), options)
    assert task.score(table("score", [0.9, 0.8, 0] + [0.1] * 9)).scores == {"sensitivity_at_specificity": 50}


def test_constant_scores(tmp_path):
    task = task_of(tmp_path, table("label", [1, 0, 0, 0]), ALL)
    result = task.score(table("score", [0.5] * 4))
    assert result.scores == {
        **{"auc": 0.5, "partial_auc": 0.5, "sensitivity_at_specificity": 0, "ap": 0.25, "brier": 0.25},
        **{"balanced_accuracy": 50, "accuracy": 25, "sensitivity": 100, "specificity": 0},
        **{"macro_f1": 20, "macro_f1:0": 0, "macro_f1:1": 40, "mcc": 0, "kappa": 0, "quadratic_kappa": 0},
    }
    assert "same score" in str(result.warnings[0])


def test_a_subgroup_of_one_class_leaves_undefined_what_needs_two(tmp_path):
    sites = table("site", list("AABBB"))
    task = task_of(tmp_path, table("label", [0, 0, 1, 0, 1]), ALL, **{"cases.csv": sites})
    healthy = task.score(table("score", [0.1, 0.9, 0.8, 0.2, 0.7])).strata["site"]["A"]
    defined = {key for key, summary in healthy.items() if summary.mean is not None and ":" not in key}
    assert defined == {"accuracy", "balanced_accuracy", "specificity", "macro_f1", "brier"}


def test_ignored_cases_count_for_no_metric(tmp_path):
    random = np.random.default_rng(3)
    labels = random.choice(["0", "1", "U"], 90)
    scores = random.random(90).round(1)
    kept = labels != "U"
    task = task_of(tmp_path, table("label", labels), f'{ALL}\nignored = ["U"]')
    assert len(task.format.cases) == 90

    def oracle(weights):
        return of_two_classes(labels[kept].astype(int), scores[kept], weights[kept])

    assert_agrees(task, task.score(table("score", scores)), oracle)


def test_an_uncertain_label_is_left_out_of_that_label_alone(tmp_path):
    truth = table("a,b", [[1, 1], [0, 0], [-1, 1], [1, 0], [0, 0]])
    task = task_of(tmp_path, truth, 'ignored = [-1]\nmetrics = ["auc", "accuracy"]')
    result = task.score(table("a,b", [[0.9, 0.9], [0.1, 0.2], [1, 0.1], [0.8, 0.3], [0.2, 0.4]]))
    assert result.scores == {"auc": 0.75, "auc:a": 1, "auc:b": 0.5, "accuracy": 80}


def test_resamples_keep_the_size_of_each_class(tmp_path):
    truth = np.array([0] * 17 + [1] * 2 + [2])
    task = task_of(tmp_path, table("label", truth))
    resamples = Scoring.of(task.description).resamples(0)
    assert (resamples @ np.eye(3)[truth] == [17, 2, 1]).all()


def test_several_labels_are_resampled_by_the_rarest(tmp_path):
    task = task_of(tmp_path, table("common,rare", [[1, 0], [1, 1], [0, 0], [1, 0], [0, 1], [0, 0]]))
    assert task.description.classes == [0, 1, 2, 0, 1, 2]


def test_the_plotted_curves_have_the_areas_of_the_metrics():
    random = np.random.default_rng(4)
    truth = (random.random(300) < 0.3).astype(float)
    scores = (0.2 * truth + 0.8 * random.random(300)).round(1)
    assert sk.auc(*plots.roc_points(scores, truth)) == pytest.approx(sk.roc_auc_score(truth, scores))
    area = sk.auc(*plots.precision_recall_points(scores, truth))
    assert area == pytest.approx(sk.average_precision_score(truth, scores))
    shares, means = calibration_curve(truth, scores, n_bins=10, strategy="quantile")
    assert np.allclose(plots.calibration_points(scores, truth), [means, shares])
