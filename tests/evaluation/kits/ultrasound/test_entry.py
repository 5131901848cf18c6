import csv
import io
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from evaluation import Refused
from evaluation.kits.ultrasound.dicom import as_dicom
from evaluation.kits.ultrasound.entry import Scans, write_entry
from evaluation.kits.workers import Workers

IMAGE = np.zeros((100, 200), np.uint8)
IMAGE[50, 20:121] = 255


def entry(data, out):
    write_entry(Scans(data), lambda image, pixel_mm: image > 127, "femur", out, Workers(1))
    with zipfile.ZipFile(out) as archive:
        lengths = dict(csv.reader(archive.read("measurements.csv").decode().splitlines()))
        return np.array(Image.open(io.BytesIO(archive.read("a.png")))), lengths["a"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.mark.parametrize("packing", ["file", "folder", "zip", "gztar"])
def test_dicom_is_read_however_it_is_packed(packing, folder):
    (folder / "a.dcm").write_bytes(as_dicom(IMAGE, 0.25))
    data = {"file": folder / "a.dcm", "folder": folder}.get(packing)
    data = data or folder.parent / shutil.make_archive(folder, packing, folder.parent, folder.name)
    mask, length = entry(data, folder.parent / "entry.zip")
    np.testing.assert_array_equal(mask, IMAGE > 0)
    assert length == "25.00"


@pytest.mark.parametrize("pixels", [IMAGE, IMAGE.astype(np.uint16) * 16, np.dstack([IMAGE] * 3)])
def test_pictures_take_their_spacing_from_the_table(pixels, folder):
    Image.fromarray(pixels).save(folder / "a.png")
    (folder / "cases.csv").write_text("case,row_mm,column_mm\na,0.1,0.3\n")
    mask, length = entry(folder, folder.parent / "entry.zip")
    np.testing.assert_array_equal(mask, IMAGE > 0)
    assert length == "30.00"


def test_a_blank_mask_has_no_measurement(folder):
    (folder / "a.dcm").write_bytes(as_dicom(IMAGE * 0, 0.25))
    assert entry(folder, folder.parent / "entry.zip")[1] == ""


def test_every_unusable_image_is_named_at_once(folder):
    Image.fromarray(IMAGE).save(folder / "a.png")
    (folder / "b.dcm").write_bytes(as_dicom(IMAGE[:10], 0.25))
    (folder / "c.dcm").write_bytes(b"not an image")
    (folder / "d.dcm").write_bytes(as_dicom(IMAGE, 0.25))
    with pytest.raises(Refused) as refused:
        Scans(folder)
    assert [(problem.file, problem.message) for problem in refused.value.problems] == [
        ("a.png", "The pixel size is unknown."),
        ("b.dcm", "The image has an unusable shape."),
        ("c.dcm", "This is not a DICOM file or a picture."),
    ]
