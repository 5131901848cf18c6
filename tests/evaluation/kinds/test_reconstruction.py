import shutil
import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from evaluation import BrokenReference, open_reference, write_example
from evaluation.results import Roi
from tests.evaluation.files import folder, npy, reconstruction_task, reference_refusal

TRUTH = np.random.default_rng(0).random((4, 40, 50), np.float32)
RESULT = TRUTH + np.random.default_rng(1).normal(0, 1e-6, TRUTH.shape)


def test_scores_agree_with_brute_force(tmp_path):
    options = 'metrics = ["rmse", "worst_roi_rmse", "mae", "psnr"]\nunit = "/cm"'
    task = reconstruction_task(
        tmp_path, TRUTH, options, **{"cases.csv": "case,dose\nd,low\nc,low\nb,high\na,high"}
    )
    result, errors = task.score(npy(RESULT)), RESULT - TRUTH
    rmse = np.sqrt((errors**2).mean(axis=(1, 2)))
    windows = np.sqrt(sliding_window_view(errors**2, (25, 25), axis=(1, 2)).mean(axis=(3, 4)))
    psnr = 20 * np.log10(np.ptp(TRUTH.astype(float), axis=(1, 2)) / rmse)
    assert result.scores == pytest.approx(
        {
            "rmse": rmse.mean(),
            "worst_roi_rmse": windows.max(),
            "mae": np.abs(errors).mean(),
            "psnr": psnr.mean(),
        },
        rel=1e-12,
        abs=0,
    )
    case, row, column = np.unravel_index(windows.argmax(), windows.shape)
    assert result.worst_roi == Roi(case="dcba"[case], row=row, column=column, size=25)
    assert task.evaluator.view("dcba"[case], tmp_path / "upload").roi == result.worst_roi
    assert result.strata["dose"]["high"]["rmse"].mean == pytest.approx(rmse[2:].mean(), abs=0)
    assert [metric.unit for metric in task.description.metrics] == ["/cm", "/cm", "/cm", "dB"]
    assert (task.description.rank_by, task.description.tie_breakers) == ("rmse", ["worst_roi_rmse"])


def test_a_perfect_result_is_finite(tmp_path):
    task = reconstruction_task(tmp_path, TRUTH, 'metrics = ["psnr", "ssim", "worst_roi_rmse"]')
    assert task.score(npy(TRUTH)).scores == {"psnr": 300, "ssim": pytest.approx(1), "worst_roi_rmse": 0}


def test_only_windows_over_the_object_count(tmp_path):
    truth, errors = np.zeros((2, 2, 10, 10))
    truth[0, 7, 7], errors[0, 6, 6], errors[0, 0, 0], errors[1] = 1, 4, 100, 50
    result = reconstruction_task(tmp_path, truth, "roi = 2\nroi_truth_above = 0.01").score(
        npy(truth + errors)
    )
    assert result.scores["worst_roi_rmse"] == 2 and result.cases["1"]["worst_roi_rmse"] == 0
    assert result.worst_roi == Roi(case="0", row=6, column=6, size=2)


def test_a_single_case(tmp_path):
    task = reconstruction_task(tmp_path, TRUTH[:1])
    assert task.score(npy(TRUTH[0] + 0.5)).scores["rmse"] == pytest.approx(0.5)
    assert task.score(write_example(task.format, tmp_path).read_bytes()).sd["rmse"] is None


def test_the_example_is_blank_and_small(tmp_path):
    task = reconstruction_task(tmp_path, TRUTH)
    example = write_example(task.format, tmp_path / "example")
    assert example.stat().st_size < 1000
    assert task.score(example.read_bytes()) == task.score(npy(np.zeros(TRUTH.shape)))


@pytest.mark.parametrize(
    ("options", "files", "cause"),
    [
        ("", {}, "truth is missing"),
        ("", {"truth.npy": npy(TRUTH), "truth.npz": b""}, "more than one truth"),
        ("", {"truth.npy": npy(np.zeros((2, 2, 30, 30)))}, "number of axes"),
        ("", {"truth.npy": npy(TRUTH), "cases.csv": "case\na\nb"}, "expected 4, found 2"),
        ('metrics = ["psnr"]', {"truth.npy": npy(TRUTH * 0)}, "need data_range"),
        ("roi_truth_above = 1", {"truth.npy": npy(TRUTH)}, "No pixel of the truth exceeds"),
        ("display_window = [1, 0]", {"truth.npy": npy(TRUTH)}, "[low, high]"),
        ("roi = 2.5", {"truth.npy": npy(TRUTH)}, "roi has a wrong value"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_references(tmp_path, options, files, cause):
    assert cause in reference_refusal(tmp_path, {"task.toml": f'kind = "reconstruction"\n{options}', **files})


def test_a_broken_truth_is_never_blamed_on_the_team(tmp_path):
    files = {"task.toml": 'kind = "reconstruction"', "truth.npy": npy(TRUTH)[:-9], "result": npy(RESULT)}
    reference = open_reference(folder(tmp_path, files))
    for use in (lambda: reference.score(tmp_path / "result"), lambda: reference.view("3")):
        with pytest.raises(BrokenReference, match="truth.npy"):
            use()


def test_the_truth_is_read_once(tmp_path):
    task = reconstruction_task(tmp_path, TRUTH)
    before = task.score(npy(RESULT))
    shutil.rmtree(tmp_path / "reference")
    assert task.score(npy(RESULT)) == before


def test_cases_are_held_one_at_a_time(tmp_path):
    data = npy(np.zeros((400, 128, 128)))
    folder(tmp_path, {"task.toml": 'kind = "reconstruction"', "truth.npy": data})
    tracemalloc.start()
    open_reference(tmp_path).score(tmp_path / "truth.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(data) / 3


def test_the_view(tmp_path):
    view = reconstruction_task(tmp_path, TRUTH, "display_window = [0.174, 0.253]").evaluator.view("2")
    assert np.array_equal(view.truth, TRUTH[2]) and view.window == (0.174, 0.253) and view.result is None
    assert reconstruction_task(tmp_path, TRUTH).evaluator.view("2").window == (TRUTH[2].min(), TRUTH[2].max())
