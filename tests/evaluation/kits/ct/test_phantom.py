import numpy as np
import pytest

from evaluation.kits.ct import phantom


@pytest.mark.parametrize("seed", range(5))
def test_tissues_are_as_published(seed):
    image = phantom.tissues(np.random.default_rng(seed))
    specks = image[image > 0.24]
    assert 10 <= len(specks) <= 25
    assert specks.min() >= 0.333 and specks.max() <= 0.733
    np.testing.assert_allclose(np.unique(image[image < 0.24]), [0, 0.194, 0.233], rtol=1e-6)
    assert (image > 0).mean() * 18**2 == pytest.approx(np.pi * 8**2, rel=1e-3)
    np.testing.assert_array_equal(image > 0, image[::-1, ::-1] > 0)
    assert image[256][image[256] > 0][[0, -1]] == pytest.approx(0.233)


def test_smoothing_is_one_pixel_wide_at_half_its_height():
    # Such a Gaussian falls to 1/2 at half a pixel, and so to 1/16 at a whole one.
    sharp, smooth = (make(np.random.default_rng(0), 128) for make in (phantom.tissues, phantom.breast))
    kernel = np.outer([1, 16, 1], [1, 16, 1]) / 18**2
    expected = (np.lib.stride_tricks.sliding_window_view(sharp, (3, 3)) * kernel).sum(axis=(2, 3))
    np.testing.assert_allclose(smooth[1:-1, 1:-1], expected, atol=5e-5)
