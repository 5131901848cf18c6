import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.kits.ct.scanner import Scanner


def rays(scanner):
    """The source and unit direction of every ray, as x + iy, from the published geometry alone."""
    turn = np.exp(2j * np.pi * np.arange(scanner.views) / scanner.views)[:, None]
    half_width = 100 * 9 / np.sqrt(50**2 - 9**2)
    along = ((np.arange(scanner.elements) + 0.5) / scanner.elements * 2 - 1) * half_width
    direction = (-100 + 1j * along) * turn
    return 50 * turn, direction / abs(direction)


def rectangle_chords(scanner, rows, columns):
    source, direction = rays(scanner)
    enter, leave = -np.inf, np.inf
    for span, part in ((columns, np.real), (rows, np.imag)):
        ends = [(edge * 18 / scanner.size - 9 - part(source)) / part(direction) for edge in span]
        enter, leave = np.maximum(enter, np.minimum(*ends)), np.minimum(leave, np.maximum(*ends))
    return np.maximum(leave - enter, 0)


def disk_chords(scanner, center, radius):
    source, direction = rays(scanner)
    return 2 * np.sqrt(np.maximum(radius**2 - ((center - source) / direction).imag ** 2, 0))


def distance_from(center, size):
    axis = (np.arange(size) + 0.5) * 18 / size - 9
    return abs(axis + 1j * axis[:, None] - center)


def spans(size):
    return st.lists(st.integers(0, size), min_size=2, max_size=2, unique=True).map(sorted)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.data(), st.integers(3, 40), st.integers(1, 9))
def test_any_rectangle_projects_to_its_exact_chords(data, size, quarter):
    scanner = Scanner(size, 4 * quarter, np.float64)
    rows, columns = data.draw(spans(size)), data.draw(spans(size))
    image = np.zeros((size, size))
    image[slice(*rows), slice(*columns)] = 1
    np.testing.assert_allclose(scanner.project(image), rectangle_chords(scanner, rows, columns), atol=1e-10)


def test_the_full_size_scanner_has_the_published_geometry():
    scanner = Scanner()
    assert scanner.pitch == pytest.approx(0.03574, abs=5e-6)
    image = np.zeros((512, 512))
    image[40:300, 200:470] = 1
    sinogram = scanner.project(image)
    assert (sinogram.shape, sinogram.dtype) == ((128, 1024), np.float32)
    np.testing.assert_allclose(sinogram, rectangle_chords(scanner, (40, 300), (200, 470)), atol=2e-4)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(3, 40), st.integers(1, 9), st.integers(0, 1000))
def test_backprojection_is_the_adjoint(size, quarter, seed):
    scanner, rng = Scanner(size, 4 * quarter, np.float64), np.random.default_rng(seed)
    image, sinogram = rng.normal(size=(size, size)), rng.normal(size=(4 * quarter, 2 * size))
    assert np.vdot(scanner.project(image), sinogram) == pytest.approx(
        np.vdot(image, scanner.backproject(sinogram)), rel=1e-10
    )


def test_fbp_of_dense_analytic_views_recovers_attenuation():
    scanner, insert = Scanner(128, 720), 3 - 2j
    image = scanner.fbp(0.194 * disk_chords(scanner, 0, 8) + 0.039 * disk_chords(scanner, insert, 2))
    radius, from_insert = distance_from(0, 128), distance_from(insert, 128)
    np.testing.assert_allclose(image[from_insert < 1.6], 0.233, rtol=0.002)
    background = image[(radius < 7.5) & (from_insert > 2.4)]
    np.testing.assert_allclose(background, 0.194, rtol=0.01)  # sampled sharp edges ripple
    assert background.mean() == pytest.approx(0.194, rel=5e-4)
    assert image[(radius > 8.4) & (radius < 9)].mean() == pytest.approx(0, abs=0.001 * 0.194)
