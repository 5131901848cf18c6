import csv

import numpy as np
import pytest

from evaluation import identifying_headers
from tests.evaluation.files import (
    SHAPE,
    Task,
    blob,
    dicom,
    encoded,
    reference_refusal,
    said,
    zipped,
)
from tests.evaluation.formats.test_archives import tarred

PIXELS = np.zeros(SHAPE, np.uint8)


def region(x, y, format=1, units=(3, 3), right=55):
    return {
        "RegionSpatialFormat": format,
        "PhysicalUnitsXDirection": units[0],
        "PhysicalUnitsYDirection": units[1],
        "PhysicalDeltaX": x,
        "PhysicalDeltaY": y,
        "RegionLocationMaxX1": right,
        "RegionLocationMaxY1": 39,
    }


DOPPLER, DUMMY = region(0.004, -1.5, format=3, units=(4, 7)), region(0.0, 0.0, format=0, units=(0, 0))
M_MODE = region(0.01, 0.09, format=2, units=(4, 3))


def files(image, mask=None, **more):
    mask = encoded(blob() if mask is None else mask)
    return {"task.toml": 'kind = "segmentation"', "images/a.dcm": image, "masks/r/a_mask.png": mask, **more}


@pytest.mark.parametrize(
    "image",
    [
        dicom(PIXELS, [region(0.02, 0.05)]),
        dicom(PIXELS, [DUMMY, DOPPLER, M_MODE, region(0.02, -0.05, right=56)]),
        dicom(PIXELS, [region(0.02, 0.05), region(0.02, 0.05)], PixelSpacing=[1, 1]),
        dicom(PIXELS, [DOPPLER], PixelSpacing=[0.5, 0.2]),
        dicom(np.stack([PIXELS] * 3), [region(0.02, 0.05)]),
    ],
    ids=["oblong", "other regions", "regions come first", "PixelSpacing", "clip"],
)
def test_spacing_is_row_then_column(tmp_path, image):
    task = Task(tmp_path, files(image))
    assert task.description.spacing == {"a": pytest.approx([0.5, 0.2])} and not task.description.warnings
    assert task.score({"a.png": encoded(np.roll(blob(), 2, axis=0))}).scores["msd"] == pytest.approx(1.0)
    assert task.evaluator.view("a").image.shape == SHAPE


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (dicom(PIXELS, [region(0.02, 0.05), region(0.04, 0.05)]), "0.5 × 0.2 mm, 0.5 × 0.4 mm"),
        (dicom(PIXELS, [DOPPLER]), "Case a has no pixel spacing"),
        (dicom(PIXELS, PixelSpacing=[0, 0]), "spacing is zero"),
    ],
    ids=["disagree", "none", "zero"],
)
def test_doubtful_spacing_is_refused_unless_the_case_list_gives_one(tmp_path, image, cause):
    refusal = reference_refusal(tmp_path, files(image))
    assert refusal.startswith("images/a.dcm") and cause in refusal
    listed = files(image, **{"cases.csv": "case,pixel_mm\na,0.3"})
    assert Task(tmp_path, listed).description.spacing == {"a": [0.3, 0.3]}


def test_masks_of_another_size_than_the_image_are_refused(tmp_path):
    image = dicom(np.zeros((80, 112), np.uint8), [region(0.02, 0.05)])
    assert "differ in size" in reference_refusal(tmp_path, files(image))


def test_a_submission_s_spacing_is_never_used(tmp_path):
    task = Task(tmp_path, files(dicom(PIXELS, [region(0.02, 0.05)])))
    claimed = dicom(blob(2).astype(np.uint8), PixelSpacing=[0.001, 0.001])
    assert task.score({"a.dcm": claimed}) == task.score({"a.png": encoded(blob(2))})


def test_real_scanners(tmp_path, real_data):
    rows = list(csv.DictReader((real_data / "dicom/expected_spacing.csv").read_text().splitlines()))
    assert len(rows) == 9
    for row in rows:
        shape, path = (int(row["rows"]), int(row["cols"])), tmp_path / row["file"]
        reference = files((real_data / "dicom" / row["file"]).read_bytes(), blob(shape=shape))
        if row["row_mm"]:
            task = Task(path, reference)
            assert task.description.spacing["a"] == pytest.approx(
                [float(row["row_mm"]), float(row["col_mm"])]
            )
            assert ("overruns" in said(task.description.warnings)) == row["file"].startswith("examples")
        else:
            assert "no pixel spacing" in reference_refusal(path, reference)
            task = Task(path, reference | {"cases.csv": "case,pixel_mm\na,1"})
        image = task.evaluator.view("a").image
        assert image.shape in (shape, (*shape, 3)) and image.std() > 5


NAMED = dicom(
    PIXELS, PatientName="Test^Patient", PatientBirthDate="19800131", InstitutionName="Test Hospital"
)
CLEANED = dicom(PIXELS, PatientName="Anonymous^", PatientID="000", PatientBirthDate="")


def search(tmp_path, data, **options):
    (tmp_path / "upload").write_bytes(data)
    return said(identifying_headers(tmp_path / "upload", "data", **options))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_identifying_headers_are_named_but_not_repeated(tmp_path, pack):
    found = search(tmp_path, pack({"a/IM1": NAMED, "b.dcm": NAMED, "c.dcm": CLEANED, "notes.txt": "text"}))
    for header in ("PatientName", "PatientBirthDate", "InstitutionName"):
        assert f"a/IM1, b.dcm: The header {header}" in found
    assert "burned into the pixels" in found
    assert "c.dcm" not in found and "Test" not in found and "1980" not in found


def test_clean_headers_leave_only_the_caveat(tmp_path):
    assert search(tmp_path, CLEANED).startswith("data: Only headers were searched")
    assert "text is burned" in search(tmp_path, dicom(PIXELS, BurnedInAnnotation="YES"))
    declared = dicom(PIXELS, BurnedInAnnotation="NO")
    assert search(tmp_path, declared) == ""
    assert "Only headers" in search(tmp_path, zipped({"a.dcm": CLEANED, "b.dcm": declared}))
    assert search(tmp_path, zipped({"a.png": encoded(blob())})) == search(tmp_path, b"text") == ""


def test_what_was_not_searched_is_said(tmp_path):
    assert "Only the first 0 files" in search(tmp_path, zipped({"a.dcm": NAMED}), seconds=-1)
    assert "stopped after 0 files" in search(tmp_path, zipped({"a.dcm": NAMED})[:-30])
    found = search(tmp_path, zipped({"inner.zip": zipped({"a.dcm": NAMED}), "b.dcm": b"broken"}))
    assert "inner.zip: An archive inside" in found and "b.dcm: The file could not be read" in found
