import struct
import zlib

import matplotlib.image
import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat

from tests.evaluation.files import (
    CASES,
    Task,
    blob,
    by_itk,
    dicom,
    encoded,
    nifti,
    npy,
    result_files,
    result_masks,
    said,
    segmentation_files,
    written,
)


def colored(mask, background, foreground):
    return np.where(mask[..., None], foreground, background).astype(np.uint8)


def with_palette(mask, palette):
    image = Image.fromarray(mask.astype(np.uint8))
    image.putpalette(palette)
    return image


def raw_png(shape, rows, depth=8, color=0, interlace=0):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    packed = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    header = struct.pack(">IIBBBBB", shape[1], shape[0], depth, color, 0, 0, interlace)
    pieces = [chunk(b"IDAT", packed[start : start + 20]) for start in range(0, len(packed), 20)]
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + b"".join(pieces) + chunk(b"IEND", b"")


def interlaced(mask):
    passes = [
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    ]
    return raw_png(mask.shape, [row for y, x, dy, dx in passes for row in mask[y::dy, x::dx]], interlace=1)


def white_is_zero(mask, compression):
    """As MATLAB and scanners write one bit."""
    return encoded(Image.fromarray(mask), "TIFF", compression=compression, tiffinfo={262: 0})


def in_integer_header(mask):
    """Floats, saved with the header of the case's image: nibabel scales them to fit."""
    image = nibabel.Nifti1Image(mask.T.astype(float), np.eye(4), dtype=np.int16)
    image.header["xyzt_units"] = 2 + 56  # a unit of time that does not exist
    return image.to_bytes()


FORMS = {
    "0 and 1.png": lambda m, _: encoded(m.astype(np.uint8)),
    "1-bit.png": lambda m, _: encoded(Image.fromarray(m)),
    "16-bit.png": lambda m, _: encoded(m * np.uint16(65535)),
    "16-bit 0 and 1.png": lambda m, _: encoded(m.astype(np.uint16)),
    "interlaced.png": lambda m, _: interlaced(m),
    "optimized.png": lambda m, _: encoded(m, optimize=True),
    "palette with white first.png": lambda m, _: encoded(with_palette(m, [255, 255, 255, 0, 0, 0])),
    "gray RGB.png": lambda m, _: encoded(colored(m, [0, 0, 0], [255, 255, 255])),
    "red on black.png": lambda m, _: encoded(colored(m, [0, 0, 0], [128, 0, 0])),
    "opaque RGBA.png": lambda m, _: encoded(colored(m, [0, 0, 0, 255], [0, 255, 0, 255])),
    "black on clear.png": lambda m, _: encoded(colored(m, [255, 255, 255, 0], [0, 0, 0, 255])),
    "gray and alpha.png": lambda m, _: encoded(colored(m, [0, 255], [255, 255])),
    "viridis.png": lambda m, _: written(lambda file: matplotlib.image.imsave(file, m, format="png")),
    "gray.bmp": lambda m, _: encoded(m, "BMP"),
    "1-bit.bmp": lambda m, _: encoded(Image.fromarray(m), "BMP"),
    "RGB.bmp": lambda m, _: encoded(colored(m, [0, 0, 0], [255, 255, 255]), "BMP"),
    "plain.tif": lambda m, _: encoded(m, "TIFF"),
    "LZW.tif": lambda m, _: encoded(m, "TIFF", compression="tiff_lzw"),
    "PackBits.tif": lambda m, _: encoded(m, "TIFF", compression="packbits"),
    "fax.tif": lambda m, _: encoded(Image.fromarray(m), "TIFF", compression="group4"),
    "white is zero.tif": lambda m, _: white_is_zero(m, "raw"),
    "white is zero, fax.tif": lambda m, _: white_is_zero(m, "group3"),
    "inverted LUT.tif": lambda m, _: written(
        lambda file: tifffile.imwrite(file, m * np.uint8(255), photometric="miniswhite", compression="lzw")
    ),
    "scaled.nii": lambda m, _: in_integer_header(m),
    "RGB.tif": lambda m, _: encoded(colored(m, [0, 0, 0], [255, 0, 0]), "TIFF"),
    "boolean.tiff": lambda m, _: written(lambda file: tifffile.imwrite(file, m)),
    "boolean.npy": lambda m, _: npy(m),
    "float.npy": lambda m, _: npy(m[None, ..., None].astype(">f4")),
    "Fortran.npy": lambda m, _: npy(np.asfortranarray(m, np.int64)),
    "logical.mat": lambda m, _: written(lambda file: savemat(file, {"mask": m})),
    "plain.dcm": lambda m, _: dicom(m.astype(np.uint8)),
    "nibabel.nii": lambda m, _: nifti(m.astype(np.uint8)),
    "nibabel x first.nii": lambda m, _: nifti(m.T.astype(np.uint8)),
    "ITK.nii.gz": lambda m, path: by_itk(path, m.astype(np.uint8)),
    "ITK.mha": lambda m, path: by_itk(path, m.astype(np.int16)),
    "one slice.mha": lambda m, path: by_itk(path, m[None].astype(np.uint8), compress=True),
    "ITK.nrrd": lambda m, path: by_itk(path, m.astype(np.uint8), compress=True),
}


@pytest.fixture
def task(tmp_path):
    return Task(tmp_path, segmentation_files())


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(task, tmp_path, form):
    suffix = form[form.index(".") :]
    files = {case + suffix: FORMS[form](mask, tmp_path / form) for case, mask in result_masks().items()}
    assert task.score(files) == task.score(result_files())


@pytest.mark.parametrize("form", [form for form in FORMS if form != "nibabel.nii"])
def test_each_form_serves_in_a_reference_too(task, tmp_path, form):
    files = {name: data for name, data in segmentation_files().items() if not name.startswith("masks")}
    files |= {
        f"masks/a/{case}{form[form.index('.') :]}": FORMS[form](blob(), tmp_path / form) for case in CASES
    }
    assert Task(tmp_path / "other", files).score(result_files()) == task.score(result_files())


def three_colors():
    pixels = colored(blob(), [0, 0, 0], [255, 0, 0])
    pixels[0, 0] = 0, 255, 0
    return pixels


def damaged_png():
    data = bytearray(raw_png(blob().shape, blob()))
    data[-17] ^= 1  # in the sum of the pixels
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encoded(blob(), "JPEG"), "JPEG blurs"),
        (encoded((blob() * np.arange(56)).astype(np.uint8)), "gray levels"),
        (npy(blob() * 0.9), "found 0, 0.9"),
        (npy(np.where(blob(), 1, -1)), "found -1, 1"),
        (npy(np.where(blob(), 1, np.nan)), "nan"),
        (encoded(blob() + np.uint8(1)), "found 1, 2"),
        (encoded(three_colors()), "more than two colors"),
        (encoded(colored(blob(), [255, 255, 255], [255, 0, 0])), "which color is the background"),
        (encoded(colored(blob(), [0, 0, 0, 9], [255, 0, 0, 255])), "partly transparent"),
        (raw_png((40, 56), np.ones((40, 56, 3), ">u2"), depth=16, color=2), "16-bit color"),
        (encoded(blob(shape=(41, 56))), "never resized. (expected 40×56, found 41×56)"),
        (encoded(blob().T), "array.transpose(1, 0)"),
        (nifti(blob().astype(np.uint8), np.diag([1, -1, 1, 1])), "the reference has none"),
        (encoded(blob())[:-30], "damaged or cut short"),
        (damaged_png(), "damaged or cut short"),
        (raw_png((40, 56), blob()[:20]), "damaged or cut short"),
        (encoded(Image.fromarray(blob() * np.uint8(255)).quantize()), "give different masks"),
        (encoded(blob()[::-1], "TIFF", tiffinfo={274: 4}), "turns or mirrors"),
        (b"", "an empty file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_plainly_a_mask_is_refused(task, data, cause):
    refusal = task.refusal(result_files() | {"case2.png": data})
    assert refusal.startswith("case2.png: ") and cause in refusal


def test_a_square_nifti_is_read_only_if_its_axes_are_certain(tmp_path):
    mask = blob(shape=(40, 40))
    task = Task(tmp_path, segmentation_files() | {f"masks/a/{case}.png": encoded(mask) for case in CASES})
    from_itk = by_itk(tmp_path / "a.nii", mask.astype(np.uint8))
    assert task.score({f"{case}.nii": from_itk for case in CASES}).scores["dice"] == 100
    assert "cannot be told apart" in task.refusal(
        {f"{case}.nii": nifti(mask.astype(np.uint8)) for case in CASES}
    )


def test_outlines_inverted_and_blank_masks_draw_warnings(task):
    outline = np.zeros((40, 56), bool)
    outline[5:35, 5:50] = True
    outline[7:33, 7:48] = False
    masks = dict(zip(CASES, [outline, ~blob(), blob() & False], strict=True))
    warnings = said(task.score({f"{case}.png": encoded(mask) for case, mask in masks.items()}).warnings)
    assert "case1.png: The mask looks like an outline" in warnings
    assert "case2.png: The mask looks inverted" in warnings
    assert "case10.png: The result is blank" in warnings


def test_no_library_prints_about_a_damaged_file(task, capfd):
    data = encoded(blob(), "TIFF", compression="tiff_lzw")
    assert "damaged" in task.refusal(result_files() | {"case1.png": data[:12] + b"\xff" * 20 + data[32:]})
    assert capfd.readouterr().err == ""


def test_a_palette_that_renumbers_gray_labels_is_refused(tmp_path):
    labels = blob() * np.uint8(2)
    labels[:3, :3] = 1
    task = Task(
        tmp_path, segmentation_files("labels = [1, 2]") | {f"masks/a/{c}.png": encoded(labels) for c in CASES}
    )

    def saved(image):
        return {f"{case}.png": encoded(image) for case in CASES}

    clean = task.score(saved(labels))
    assert task.score(saved(Image.fromarray(labels).convert("P"))) == clean
    assert task.score(saved(with_palette(labels, [0, 0, 0, 128, 0, 0, 0, 128, 0]))) == clean
    assert "give different masks" in task.refusal(saved(Image.fromarray(labels).quantize()))


def test_files_with_the_same_problem_share_a_line(task):
    assert task.refusal({f"{case}.png": b"" for case in CASES}).startswith(
        "case1.png, case2.png, case10.png: "
    )
