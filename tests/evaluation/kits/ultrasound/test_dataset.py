import csv
import zipfile
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pydicom
import pytest
from PIL import Image

from evaluation import identifying_headers, open_reference
from evaluation.kits.presets import Schedule
from evaluation.kits.ultrasound.dataset import Simulation
from evaluation.kits.workers import Workers

# Wide normal ranges in mm, by week.
PLAUSIBLE = {
    ("head", "HC"): {"21": (165, 205), "28": (235, 285), "33": (270, 330)},
    ("abdomen", "AC"): {"21": (140, 180), "28": (205, 265), "33": (250, 320)},
    ("femur", "FL"): {"21": (29, 40), "28": (45, 58), "33": (54, 69)},
    ("whole-fetus", "CRL"): {"13": (55, 82)},
}


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ultrasound")
    Simulation("1", Workers(2)).write_training(folder, 9)
    return folder


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize(("task", "measurement"), PLAUSIBLE)
def test_each_task_is_a_sound_reference_at_plausible_sizes(task, measurement, references):
    description = open_reference(references / task).prepared
    assert description.warnings == []
    assert description.raters == {
        f"simulated-{number + 1}": 2 for number in range(3 if task == "head" else 2)
    }

    ranges, weeks = PLAUSIBLE[task, measurement], description.strata["weeks"]
    pairs = Counter((weeks[case], grade) for case, grade in description.strata["quality"].items())
    assert pairs == {
        (week, grade): 3 // len(ranges) for week in ranges for grade in ("low", "medium", "high")
    }
    for case, values in description.measurements["all"].items():
        low, high = ranges[weeks[case]]
        assert low < values[measurement] < high


def test_raters_of_heads_differ_about_as_much_as_the_published_ones(references):
    # Rueda and colleagues' Table II: Dice 98.0 to 98.3, with an SD near 0.8.
    pairs = open_reference(references / "head").describe().variability
    assert len(pairs) == 6
    assert all(97.2 < pair.metrics["dice"].mean < 99.1 for pair in pairs)


def test_measurements_fit_the_masks_at_the_header_s_calibration(references):
    for row in table(references / "head" / "measurements.csv"):
        dicom = pydicom.dcmread(references / "head" / "images" / f"{row['case']}.dcm")
        (region,) = dicom.SequenceOfUltrasoundRegions
        mask = np.array(
            Image.open(references / "head" / "masks" / row["rater"] / row["repeat"] / f"{row['case']}.png")
        )
        bpd, ofd, hc = (float(row[name]) for name in ("BPD", "OFD", "HC"))
        area = mask.sum() * 100 * region.PhysicalDeltaX * region.PhysicalDeltaY
        assert area == pytest.approx(np.pi * bpd * ofd / 4, rel=0.004)
        assert hc == pytest.approx(np.pi * (bpd + ofd) / 2, abs=0.21)


def test_images_say_that_they_are_simulated_and_name_nobody(references):
    file = references / "femur" / "images" / "femur_training_001.dcm"
    dicom = pydicom.dcmread(file)
    assert (dicom.Modality, dicom.pixel_array.shape) == ("US", (546, 756))
    assert "Simulated" in dicom.ImageComments
    assert dicom.pixel_array[:32, :110].any() and not dicom.pixel_array[:32, -110:].any()  # the label
    assert not identifying_headers(file)


def test_a_bundle_gives_teams_only_the_images_of_its_phases(tmp_path):
    Simulation("1", Workers(2)).write_bundle(tmp_path, 1, 1, Schedule.all_open(datetime.now(UTC)))
    assert open_reference(tmp_path / "data/training/head_training.zip").prepared.warnings == []
    for phase in ("validation", "test"):
        for task, _ in PLAUSIBLE:
            name = f"images/{task}_{phase}_001.dcm"
            with zipfile.ZipFile(tmp_path / "data" / phase / f"{task}_{phase}.zip") as archive:
                assert archive.namelist() == [name]
                assert archive.read(name) == (tmp_path / "references" / task / phase / name).read_bytes()
    assert len({pydicom.dcmread(file).PixelData for file in tmp_path.rglob("*.dcm")}) == 8
