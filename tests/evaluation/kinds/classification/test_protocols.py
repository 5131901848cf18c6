"""The protocols, on tables laid out as their organizers publish them."""

import numpy as np
import pytest
from sklearn import metrics as sk

from evaluation.ranking.rule import Rule
from tests.evaluation.files import Task
from tests.evaluation.kinds.classification.tables import table

LESIONS = "MEL,NV,BCC,AKIEC,BKL,DF,VASC"


def test_airogs_leaves_ungradable_images_out_and_ranks_by_two_metrics(tmp_path):
    random = np.random.default_rng(0)
    labels = random.choice(["NRG", "RG", "U"], 300, p=[0.7, 0.2, 0.1])
    scores = (0.3 * (labels != "NRG") + 0.7 * random.random(300)).round(2)
    truth = table("class", labels).replace(b"case,", b"challenge_id,")
    task = Task(tmp_path, {"task.toml": 'protocol = "airogs"', "truth.csv": truth})

    gradable = (labels[labels != "U"] == "RG", scores[labels != "U"])
    false, true, _ = sk.roc_curve(*gradable, drop_intermediate=False)
    expected = {
        "partial_auc": sk.roc_auc_score(*gradable, max_fpr=0.1),
        "sensitivity_at_specificity": 100 * true[false <= 0.05].max(),
    }
    assert task.score(table("score", scores)).scores == pytest.approx(expected)
    rule = Rule().resolve(task.description)
    assert rule.metrics == list(expected)
    assert rule.tie_breakers == []


def test_isic_2018_counts_a_shared_largest_score_as_wrong(tmp_path):
    random = np.random.default_rng(0)
    labels = np.arange(140) % 7
    scores = (0.3 * np.eye(7)[labels] + 0.7 * random.random((140, 7))).round(1)
    truth = table(LESIONS, np.eye(7)[labels]).replace(b"case,", b"image,")
    task = Task(tmp_path, {"task.toml": 'protocol = "isic-2018"', "truth.csv": truth})

    second, first = np.sort(scores, axis=1)[:, -2:].T
    calls = np.where(first > second, scores.argmax(axis=1), -1)
    assert (calls == -1).any()
    ours = task.score(table(LESIONS, scores)).scores
    recall = sk.recall_score(labels, calls, labels=range(7), average="macro")
    assert ours["balanced_accuracy"] == pytest.approx(100 * recall)
    assert ours["auc"] == pytest.approx(sk.roc_auc_score(np.eye(7)[labels], scores))
    assert Rule().resolve(task.description).metrics == ["balanced_accuracy"]
