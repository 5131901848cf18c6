"""Regression and landmarks, from an organizer's own table to a sealed publication and its report."""

import math
from datetime import UTC, datetime

import numpy as np
import pytest

from evaluation import Refused, open_reference
from evaluation.formats.archives import open_files
from evaluation.formats.files import File
from evaluation.ranking import revealed
from evaluation.ranking.rule import Rule
from evaluation.ranking.scoring import Scoring
from evaluation.ranking.snapshot import Entry, Publication, Snapshot
from evaluation.ranking.verify import verify
from evaluation.report.build import build_report
from evaluation.samples import csv_text
from evaluation.search.clock import Clock
from evaluation.search.copies import Truths
from evaluation.search.records import Fingerprints, Progress
from evaluation.search.steps import search
from evaluation.search.truth import take_fingerprints
from evaluation.setup.form import Form
from evaluation.setup.survey import survey, write_reference
from tests.evaluation.files import folder

CASES = [f"scan_{number}" for number in range(24)]
RANDOM = np.random.default_rng(0)
AGES = RANDOM.uniform(10, 200, (24, 1)).round(1)
CALIPERS = RANDOM.integers(100, 700, (24, 4))
NOISE = RANDOM.normal(size=(24, 4))


def rows(header, values, *same_for_all):
    pairs = zip(CASES, values.tolist(), strict=True)
    return csv_text(header, [(case, *own, *same_for_all) for case, own in pairs])


BONE_AGE = rows("Study ID,Bone age,Site", AGES, "North")
HEADS = rows("image_name,bpd_1_x,bpd_1_y,bpd_2_x,bpd_2_y,px_to_mm_rate", CALIPERS, 0.17)


def set_up(path, table, kind, answers=None):
    """As on the site: the form's own guesses, but for these answers."""
    files = open_files(folder(path / "upload", {"mine.csv": table}))
    offer = survey(files).offers[0]
    assert offer.kind == kind
    form = Form(offer)
    checked = form.checked(answers or {})
    given = {key: value for key, value in checked.items() if value is not None}
    write_reference(files, form.task(checked), given, path / "reference.zip")
    return open_reference(path / "reference.zip")


def published(path, evaluator, header, truth):
    """The report of three entries, whose publication is sealed and verifies."""
    description = evaluator.describe()
    results = {}
    for name, spread in {"Fair": 4, "Best": 1, "Poor": 16}.items():
        (path / name).write_text(rows(header, truth + spread * NOISE[:, : truth.shape[1]]))
        results[name] = evaluator.score(path / name)
    entries = {name: Entry.of(name, result, team=name) for name, result in results.items()}
    now = datetime.now(UTC)
    facts = {"challenge": "C", "task": "T", "phase": "P", "evaluator_version": "1", "reference_sha256": "0"}
    snapshot = Snapshot.freeze(description, Rule(), list(entries.values()), "seed", frozen_at=now, **facts)
    assert [(row.id, row.interval) for row in snapshot.ranking.rows] == [
        ("Best", (1, 1)),
        ("Fair", (2, 2)),
        ("Poor", (3, 3)),
    ]
    publication = Publication.of(snapshot, version=1, published_at=now)
    assert description.is_secret and "scan_" not in publication.model_dump_json()
    (path / "publication.json").write_text(publication.model_dump_json(), "utf-8")
    lines = revealed.lines(Scoring.of(description, "seed"), list(entries.values()))
    (path / "observations.jsonl").write_bytes(b"".join(lines))
    assert verify(path / "publication.json", path / "observations.jsonl").problems == []

    def view(case, entry):
        return evaluator.view(case, path / entry)

    return build_report(publication, description, results, view, entries, "seed")


def test_bone_age(tmp_path):
    evaluator = set_up(tmp_path, BONE_AGE, "regression", {"unit:column:Bone age": "months"})
    report = published(tmp_path, evaluator, "case,bone_age", AGES)
    assert "Each entry predicts Bone age (months) for every case." in report.html
    assert "statistics of Bone age (months)" in report.html and "(mm)" not in report.html
    assert b"Prediction (months)" in report.figures["scatter-1"]
    assert "Reference − prediction (months)".encode() in report.figures["bland-altman-1"]


def test_calipers(tmp_path):
    evaluator = set_up(tmp_path, HEADS, "landmarks")
    report = published(tmp_path, evaluator, "case,bpd_2_x,bpd_2_y,bpd_1_x,bpd_1_y", CALIPERS)
    expected = 0.17 * np.hypot(NOISE[:, 0::2], NOISE[:, 1::2]).mean()
    assert evaluator.score(tmp_path / "Best").scores["mre"] == pytest.approx(expected)
    assert "BPD from bpd_1 to bpd_2" in report.html
    assert {"cumulative-error", "bland-altman-1"} <= report.figures.keys()
    assert any("poorest" in name and name.endswith(".png") for name in report.files)


def test_a_landmark_called_center_is_not_taken_for_a_subgroup(tmp_path):
    table = rows("case,center_x_mm,center_y_mm,Center", CALIPERS[:, :2] // 100, "North")
    description = set_up(tmp_path, table, "landmarks").describe()
    assert description.format.options["landmarks"] == ["center"] and list(description.strata) == ["Center"]


def test_a_row_for_each_landmark_and_rater(tmp_path):
    table = "Scan,Label,Reader,X [cm],Y [cm],Z [cm]\ns1,apex,A,1,2,3\ns1,apex,B,1,2,5\ns2,apex,A,0,0,0\n"
    evaluator = set_up(tmp_path, table, "landmarks", {"sdr_mm": 5})
    (tmp_path / "entry").write_text("case,landmark,x,y,z\ns1,apex,10,24,40\ns2,apex,0,0,6\n")
    scores = evaluator.score(tmp_path / "entry").scores
    assert (scores["mre"], scores["sdr"]) == (5, 50)


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"distances": ["BPD"]}, "A length needs a name and two ends"),
        ({"distances": ["BPD = bpd_1 to ofd_2"]}, "ends at ofd_2, which is no landmark"),
        ({"column:bpd_2_y": ""}, "The column bpd_2_y is missing"),
        ({"column:px_to_mm_rate": ""}, "no spacing for 24 cases"),
    ],
)
def test_answers_that_make_no_reference(tmp_path, answers, cause):
    with pytest.raises(Refused, match=cause):
        set_up(tmp_path, HEADS, "landmarks", answers).describe()


@pytest.mark.parametrize(
    ("kind", "truth", "copy", "innocent"),
    [
        ("regression", BONE_AGE, rows("id,target", AGES), rows("id,Bone age", AGES[::-1])),
        ("landmarks", HEADS, rows("id,a,b,c,d", CALIPERS), rows("id,pixel_mm", np.full((24, 1), 0.17))),
        ("landmarks", HEADS, rows("id,y_mm", CALIPERS[:, 3:] * 0.17), rows("id,a,b,c,d", CALIPERS[::-1])),
        (
            "landmarks",
            HEADS,
            rows("id,BPD", 0.17 * np.linalg.norm(CALIPERS[:, :2] - CALIPERS[:, 2:], axis=1, keepdims=True)),
            rows("case,landmark,x,y", np.zeros((24, 3))),
        ),
    ],
    ids=["values", "pixels", "millimeters", "lengths"],
)
def test_a_dataset_that_holds_the_truth_is_found(tmp_path, kind, truth, copy, innocent):
    prints = Fingerprints()
    take_fingerprints(set_up(tmp_path, truth, kind), prints, Clock(math.inf))
    for table, is_leak in ((copy, True), (innocent, False)):
        (tmp_path / "data.csv").write_text(table)
        progress = Progress()
        search(File.at(tmp_path / "data.csv"), Truths({"key": prints}), progress, Clock(math.inf))
        assert bool(progress.truth) == is_leak
