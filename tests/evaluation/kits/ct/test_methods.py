import numpy as np
import pytest

from evaluation.kits.ct import methods
from evaluation.kits.ct.phantom import breast
from evaluation.kits.ct.scanner import Scanner


@pytest.mark.parametrize("seed", [1, 2])
def test_each_prior_lowers_the_error(seed):
    # A quarter of the size and of the views: as sparse as the full problem.
    scanner, truth = Scanner(128, 32), breast(np.random.default_rng(seed), 128)
    sinogram = scanner.project(truth)
    fbp, least_squares, tv, tv_deblur = (
        np.sqrt(np.mean((method(scanner, sinogram) - truth) ** 2))
        for method in (methods.fbp, methods.least_squares, methods.tv, methods.tv_deblur)
    )
    assert least_squares < fbp / 2
    assert tv < fbp / 10
    assert tv_deblur < tv / 10
