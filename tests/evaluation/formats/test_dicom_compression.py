"""Compressed DICOM. The files that pydicom ships were written by GDCM and DCMTK."""

import io
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from evaluation import Refused
from evaluation.formats.dicom import first_frame
from evaluation.formats.files import File
from tests.evaluation.files import blob, dicom, written

SHIPPED = Path(pydicom.__file__).parent / "data/test_files"
PIXELS = blob().astype(np.uint16) * 3000


def shipped(name):
    return first_frame(File.at(SHIPPED / f"{name}.dcm")).astype(float)


def decoded(syntax, frame, pixels=PIXELS, **headers):
    dataset = pydicom.dcmread(io.BytesIO(dicom(pixels, **headers)))
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([frame])
    data = written(dataset.save_as)
    return first_frame(File("a.dcm", len(data), lambda: io.BytesIO(data)))


@pytest.mark.parametrize(
    "name, plain",
    [
        ("MR_small_jpeg_ls_lossless", "MR_small"),
        ("MR_small_jp2klossless", "MR_small"),
        ("MR_small_RLE", "MR_small"),
        ("SC_rgb_jpeg_gdcm", "SC_rgb_rle"),
    ],
)
def test_a_lossless_file_equals_its_twin(name, plain):
    assert np.array_equal(shipped(name), shipped(plain))


@pytest.mark.parametrize("name", ["SC_rgb_dcmtk_+eb+cr", "SC_rgb_dcmtk_+eb+cy+n2"])
def test_a_lossy_file_has_its_twin_s_colors(name):
    assert np.abs(shipped(name) - shipped("SC_rgb_rle")).mean() < 2


def test_signed_values_in_lossless_jpeg():
    signed = PIXELS.astype(np.int16) - 1000
    frame = imagecodecs.jpeg8_encode(signed.view(np.uint16) & 0x1FFF, lossless=True, bitspersample=13)
    assert np.array_equal(decoded(uid.JPEGLosslessSV1, frame, signed, BitsStored=13, HighBit=12), signed)


def test_a_frame_that_is_cut_short_is_refused():
    frame = imagecodecs.jpeg8_encode(PIXELS, lossless=True, bitspersample=16)
    assert np.array_equal(decoded(uid.JPEGLosslessSV1, frame), PIXELS)
    for cut in (frame[:-100], frame[:-100] + b"\xff\xd9"):
        with pytest.raises(Refused, match="cut short"):
            decoded(uid.JPEGLosslessSV1, cut)


def test_another_compression_is_refused_by_name():
    with pytest.raises(Refused, match="compression is not read.*MPEG2"):
        decoded(uid.MPEG2MPML, b"video")
