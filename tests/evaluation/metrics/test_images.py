import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from evaluation.metrics import compare_images, mae, psnr, rmse, ssim, worst_roi


@st.composite
def pairs(draw):
    shape = draw(st.tuples(st.integers(1, 40), st.integers(1, 40)))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    truth = random.random(shape)
    spread = draw(st.sampled_from([0, 1, 15]))  # from even errors to ones that span 40 powers of ten
    errors = draw(st.sampled_from([0, 1e-7, 1, 1e20])) * random.lognormal(0, spread, shape)
    return truth + errors, truth, draw(st.integers(1, min(shape)))


@settings(max_examples=400)
@given(pairs(), st.sampled_from([None, 0.5, 0.99]))
def test_the_worst_window_agrees_with_brute_force(pair, level):
    result, truth, size = pair
    errors = np.sqrt(sliding_window_view((result - truth) ** 2, (size, size)).mean(axis=(2, 3)))
    counts = sliding_window_view(truth, (size, size)).max(axis=(2, 3)) > (level or -1)
    found = worst_roi(result, truth, size, level)
    if counts.any():
        assert found.rmse == pytest.approx(errors[counts].max(), rel=1e-12, abs=0)
        assert counts[found.row, found.column]
        assert found.rmse == pytest.approx(errors[found.row, found.column], rel=1e-12, abs=0)
    else:
        assert found is None


@given(pairs())
def test_symmetry_and_flips(pair):
    result, truth, size = pair
    expected = pytest.approx(compare_images([result], [truth], roi=size), rel=1e-12, abs=0)
    assert compare_images([truth], [result], roi=size) == expected
    assert compare_images([result[::-1].T], [truth[::-1].T], roi=size) == expected


def test_windows_closer_than_float32_can_tell():
    result = np.zeros((30, 30))
    result[2, 2], result[25, 25] = 1, 1 + 1e-12
    assert worst_roi(result, np.zeros((30, 30)), 1)[1:] == (25, 25)


def test_rmse_is_the_mean_over_images_and_not_pooled():
    results = np.array([1.0, 3.0])[:, None, None] * np.ones((2, 4, 4))
    assert compare_images(results, np.zeros((2, 4, 4)), roi=2) == {"rmse": 2, "worst_roi_rmse": 3}


def test_small_types_neither_wrap_nor_round():
    assert mae(np.zeros((2, 2), np.uint8), np.full((2, 2), 200, np.uint8)) == 200
    assert rmse(np.float32([[2**24]]), np.float32([[0.25]])) == 2**24 - 0.25


def test_psnr_and_ssim_agree_with_scikit_image():
    """The values are scikit-image 0.26.0's, with gaussian_weights=True and use_sample_covariance=False."""
    y, x = np.indices((32, 40))
    truth = np.sin(x / 3) * np.cos(y / 5) + 1
    result = 0.9 * truth + 0.2 * np.sin(x * y)
    assert psnr(result, truth, 2) == pytest.approx(21.061563431663465, rel=1e-12)
    assert ssim(result, truth, 2) == pytest.approx(0.8320481178656375, rel=1e-12)
    assert ssim(result, truth) == ssim(result, truth, np.ptp(truth))


def test_extremes_stay_finite():
    truth = np.eye(12)
    assert psnr(truth, truth) == 300
    assert -1 <= ssim(np.full((12, 12), 1e50), truth, 1e-50) <= 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rmse(np.zeros((1, 3)), np.zeros((3, 3))), "but the truth is"),
        (lambda: rmse([[np.nan]], [[0]]), "NaN"),
        (lambda: rmse([[np.inf]], [[np.inf]]), "infinity"),
        (lambda: rmse([[1j]], [[0]]), "real"),
        (lambda: worst_roi(np.eye(3), np.eye(3)), "does not fit"),
        (lambda: psnr(np.eye(3), np.ones((3, 3))), "constant truth"),
        (lambda: ssim(np.eye(3), np.eye(3)), "at least 11"),
        (lambda: compare_images([], []), "empty"),
        (lambda: compare_images(np.eye(3), np.eye(3)), "axes"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
