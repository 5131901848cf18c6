"""Files that a lenient library would read as something that they are not."""

import io
import struct
import zipfile
import zlib

import nibabel
import numpy as np
import pytest
import tifffile
from pydicom import Dataset, uid

from evaluation import Refused, open_reference
from evaluation.formats import rows, stored, volumes
from tests.evaluation.files import (
    SHAPE,
    Task,
    blob,
    dicom,
    nifti,
    npy,
    reference_refusal,
    result_files,
    said,
    segmentation_files,
    written,
    zipped,
)
from tests.evaluation.formats.test_tables import workbook

TASK = {"task.toml": 'kind = "segmentation"'}
VOLUME = np.stack([blob(shift) for shift in range(3)]).astype(np.uint8)
SPACING = {"cases.csv": "case,pixel_mm,slice_mm\na,1,2"}


@pytest.fixture
def task(tmp_path):
    files = segmentation_files('measurements = ["HC"]')
    return Task(tmp_path, files | {"measurements.csv": "case,HC\ncase1,100\ncase2,60\ncase10,250"})


def measured(table):
    return result_files() | {"measurements.xlsx": table}


def nrrd(lines, encoding="utf-8"):
    header = f"NRRD0005\ntype: uint8\ndimension: 3\nsizes: 56 40 3\nencoding: raw\n{lines}\n\n"
    return header.encode(encoding) + VOLUME.tobytes()


def in_space(*units, encoding="utf-8"):
    quoted = " ".join(f'"{unit}"' for unit in units)
    return nrrd(f"space directions: (2,0,0) (0,3,0) (0,0,5)\nspace units: {quoted}", encoding)


def metaimage(unit):
    header = f"NDims = 3\nDimSize = 56 40 3\nElementSpacing = 2 3 5\nDistanceUnits = {unit}\n"
    return f"{header}ElementType = MET_UCHAR\nElementDataFile = LOCAL\n".encode() + VOLUME.tobytes()


def nifti_in(code):
    image = nibabel.Nifti1Image(VOLUME.T, np.diag([2, 3, 5, 1]))
    image.header["xyzt_units"] = code
    return image.to_bytes()


UNITS = {
    "micro sign": (in_space("µm", "µm", "µm"), [5e-3, 3e-3, 2e-3]),
    "Greek mu": (in_space("μm", "μm", "μm"), [5e-3, 3e-3, 2e-3]),
    "Latin-1": (in_space("µm", "µm", "µm", encoding="latin-1"), [5e-3, 3e-3, 2e-3]),
    "nm": (in_space("nm", "nm", "nm"), [5e-6, 3e-6, 2e-6]),
    "spelled out": (in_space("Microns", "micrometre", "millimeters"), [5, 3e-3, 2e-3]),
    "by axis": (nrrd('spacings: 2 3 5\nunits: "nm" "um" "cm"'), [50, 3e-3, 2e-6]),
    "MetaImage": (metaimage("um"), [5e-3, 3e-3, 2e-3]),
    "MetaImage, not stated": (metaimage("?"), [5, 3, 2]),
    "NIfTI, with seconds": (nifti_in(3 + 8), [5e-3, 3e-3, 2e-3]),
}


@pytest.mark.parametrize("name", UNITS)
def test_a_header_s_unit_is_converted(tmp_path, name):
    mask, spacing = UNITS[name]
    assert Task(tmp_path, TASK | {"masks/a.nrrd": mask}).description.spacing["a"] == pytest.approx(spacing)


@pytest.mark.parametrize(
    "mask, found",
    [(in_space("Å", "Å", "mm"), "Å"), (metaimage("inch"), "inch"), (nifti_in(5), "unit code 5")],
    ids=["NRRD", "MetaImage", "NIfTI"],
)
def test_an_unknown_unit_gives_no_spacing(tmp_path, mask, found):
    files = TASK | {"masks/a.nrrd": mask}
    assert f"found {found})" in reference_refusal(tmp_path, files)
    assert Task(tmp_path, files | SPACING).score({"a.nrrd": mask}).scores["dice"] == 100


@pytest.mark.parametrize("units", [",(inch)", ",inches", ",[furlong]", "(name),(in px)"])
def test_an_unknown_unit_under_a_table_s_header_is_refused(task, units):
    table = f"case,HC\n{units}\ncase1,1\ncase2,2\ncase10,3"
    assert "unit of the column HC is not known" in task.refusal(result_files() | {"measurements.csv": table})


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return dataset


def frames_at(heights, **headers):
    places = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])]) for z in heights]
    axial = item(PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])])
    pixels = VOLUME if len(heights) > 1 else VOLUME[0]
    return dicom(
        pixels, PerFrameFunctionalGroupsSequence=places, SharedFunctionalGroupsSequence=[axial], **headers
    )


SEG = {"SOPClassUID": uid.SegmentationStorage, "SegmentationType": "FRACTIONAL"}


@pytest.mark.parametrize(
    "mask, cause",
    [
        (frames_at([4, 2, 0], **SEG), "DICOM SEG is not read"),
        (frames_at([0, 2, 4], **SEG), "DICOM SEG is not read"),
        (frames_at([2], **SEG), "DICOM SEG is not read"),
        (frames_at([4, 2, 0]), "not evenly spaced slices in rising order"),
        (frames_at([0, 2, 6]), "not evenly spaced slices in rising order"),
    ],
    ids=["SEG, falling", "SEG, rising", "SEG of one slice", "falling", "a gap"],
)
def test_frames_that_would_have_to_be_placed_are_refused(tmp_path, mask, cause):
    assert cause in reference_refusal(tmp_path / "a", TASK | SPACING | {"masks/a.dcm": mask})
    assert cause in Task(tmp_path, TASK | SPACING | {"masks/a.npy": npy(VOLUME)}).refusal({"a.dcm": mask})


def test_frames_that_need_no_placing_are_read(tmp_path):
    task = Task(tmp_path / "3", TASK | SPACING | {"masks/a.dcm": frames_at([0, 2, 4])})
    assert task.score({"a.npy": npy(VOLUME)}).scores["dice"] == 100
    task = Task(tmp_path / "2", TASK | SPACING | {"masks/a.dcm": dicom(VOLUME[0], **SEG)})
    assert task.score({"a.npy": npy(VOLUME[0])}).scores["dice"] == 100


def test_files_from_the_field(real_data):
    root = real_data / "field-files"
    with pytest.raises(Refused, match="DICOM SEG is not read"):
        open_reference(root / "dicom-seg-reference/reference").describe()
    evaluator = open_reference(root / "nrrd-in-micrometers/reference")
    assert evaluator.score(root / "nrrd-in-micrometers/submission").scores["msd"] == pytest.approx(0.0025)


def png(lines, is_interlaced):
    header = struct.pack(">IIBBBBB", *SHAPE[::-1], 8, 0, 0, 0, is_interlaced)
    scanlines = b"".join(b"\0" + line.astype(np.uint8).tobytes() for line in lines)
    data = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(scanlines), b"IEND"):
        data += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data


def adam7(mask):
    passes = [mask[::8, ::8], mask[::8, 4::8], mask[4::8, ::4], mask[::4, 2::4]]
    passes += [mask[2::4, ::2], mask[::2, 1::2], mask[1::2]]
    return [line for part in passes for line in part]


@pytest.mark.parametrize("is_interlaced", [False, True])
def test_a_png_needs_every_row(tmp_path, is_interlaced):
    task = Task(tmp_path, segmentation_files())
    lines = adam7(blob()) if is_interlaced else list(blob())
    assert task.score(result_files() | {"case1.png": png(lines, is_interlaced)}).cases["case1"]["dice"] == 100
    assert "cut short" in task.refusal(result_files() | {"case1.png": png(lines[:-1], is_interlaced)})


def test_a_tiff_needs_every_tile(tmp_path):
    tiles = iter([np.ones((32, 32), np.uint8), None, None, None])
    data = written(lambda file: tifffile.imwrite(file, tiles, shape=SHAPE, dtype="u1", tile=(32, 32)))
    assert "cut short" in Task(tmp_path, segmentation_files()).refusal(result_files() | {"case1.png": data})


def with_formula(cell, asks_to_calculate):
    """A table whose cell B2 is the given XML, as programs other than openpyxl write it."""
    book = zipfile.ZipFile(io.BytesIO(workbook([["case", "HC"], ["case1", 7], ["case2", 2], ["case10", 3]])))
    parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet2.xml"
    parts[sheet] = parts[sheet].replace(b'<c r="B2" t="n"><v>7</v></c>', cell.encode())
    if not asks_to_calculate:
        parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b'fullCalcOnLoad="1"', b"")
    return zipped(parts)


@pytest.mark.parametrize("value", ["", "<v/>", "<v>0</v>"])
def test_a_formula_without_its_value_is_refused(task, value):
    table = with_formula(f'<c r="B2"><f>50*2</f>{value}</c>', asks_to_calculate=True)
    assert "Line 2, column HC: this formula was saved without its value" in task.refusal(measured(table))


def test_a_formula_s_stored_value_is_read(task):
    for value in (100, 0):
        table = with_formula(f'<c r="B2"><f>A9</f><v>{value}</v></c>', asks_to_calculate=False)
        assert task.score(measured(table)).measurements["case1"] == {"HC": value}
    table = with_formula('<c r="B2" t="str"><f>""</f><v></v></c>', asks_to_calculate=False)
    assert "case case1 has no value" in task.refusal(measured(table))


def test_a_formula_in_a_column_that_no_score_needs_stops_nothing(tmp_path):
    cases = workbook([["case", "pixel_mm", "site"], ["a", 1, "=A1"]])
    task = Task(tmp_path, TASK | {"masks/a.npy": npy(blob()), "cases.xlsx": cases})
    assert "The column site was ignored" in said(task.description.warnings)


@pytest.mark.parametrize("fault", [AttributeError, KeyError, TypeError, ValueError, ZeroDivisionError])
@pytest.mark.parametrize("module, name", [(volumes, "_grid"), (stored, "from_bytes"), (rows, "_header")])
def test_a_fault_of_ours_is_not_blamed_on_the_file(task, monkeypatch, module, name, fault):
    def broken(*_):
        raise fault

    files = measured("case,HC\ncase1,1\ncase2,2\ncase10,3") | {"case1.png": nifti(VOLUME[0].T)}
    assert task.score(files).scores
    monkeypatch.setattr(module, name, broken)
    with pytest.raises(fault):
        task.score(files)
