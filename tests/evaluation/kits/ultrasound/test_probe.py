import numpy as np
import pytest

from evaluation.kits.ultrasound.probe import QUALITIES, Scene
from evaluation.kits.ultrasound.shapes import Oval


def picture(quality="high", **disk):
    """Even tissue in pixels of 0.2 mm, with a disk of radius 40 pixels at column 378 and row 200."""
    scene = Scene(0.2, np.random.default_rng(0))
    scene.echo[:] = -25
    if disk:
        scene.paint(Oval(75.6 + 40j, 8, 8)(scene.points), **disk)
    return scene.image(QUALITIES[quality], np.random.default_rng(1)).astype(float)


def test_a_shape_appears_at_its_calibrated_place_and_size():
    rows, columns = np.nonzero(picture(echo=0) - picture() > 80)
    assert (rows.mean(), columns.mean()) == pytest.approx((200, 378), abs=1)
    assert np.sqrt(len(rows) / np.pi) == pytest.approx(40, abs=1.5)


def test_what_attenuates_casts_a_shadow_below_it_only():
    darkening = picture() - picture(echo=-25, loss=1)
    assert darkening[300:500, 360:396].mean() > 40
    assert not darkening[:140].any() and not darkening[:, :250].any()


def test_speckle_is_coarser_in_poorer_images():
    def likeness_of_neighbors(quality):
        steps = np.diff(picture(quality)[200:400, 250:500], axis=0)  # takes out the shadows
        return np.corrcoef(steps[:, 4:].ravel(), steps[:, :-4].ravel())[0, 1]

    high, medium, low = map(likeness_of_neighbors, ("high", "medium", "low"))
    assert 0 < high < medium < low
