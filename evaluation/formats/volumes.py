"""NIfTI, MetaImage and NRRD. The values are streamed here, as the libraries inflate them without bound."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from ..problems import Refused, printable, refusal
from . import limits
from .files import File, gunzip, inflate
from .grids import RAS_TO_LPS, Grid
from .stored import Stored, decoded_blocks, raw_blocks

_MM_PER_UNIT = {"meter": 1000.0, "m": 1000.0, "cm": 10.0, "micron": 1e-3, "microns": 1e-3, "um": 1e-3}
_META_TYPES = {
    "MET_CHAR": "i1",
    "MET_UCHAR": "u1",
    "MET_SHORT": "i2",
    "MET_USHORT": "u2",
    "MET_INT": "i4",
    "MET_UINT": "u4",
    "MET_LONG": "i4",
    "MET_ULONG": "u4",
    "MET_LONG_LONG": "i8",
    "MET_ULONG_LONG": "u8",
    "MET_FLOAT": "f4",
    "MET_DOUBLE": "f8",
}
_NRRD_SPACES = {
    "right-anterior-superior": RAS_TO_LPS,
    "ras": RAS_TO_LPS,
    "left-anterior-superior": np.array([1.0, -1.0, 1.0]),
    "las": np.array([1.0, -1.0, 1.0]),
}


def open_nifti(file: File) -> Stored:
    import nibabel

    start = _start(file, 540)
    version: Any = nibabel.Nifti2Header if start[4:7] in (b"n+2", b"ni2") else nibabel.Nifti1Header
    header = version(start[: version.sizeof_hdr], check=False)
    if header["magic"].item().startswith(b"ni"):
        raise _detached(file, ".nii or .nii.gz")
    offset = int(header.get_data_offset())
    if not version.sizeof_hdr <= offset <= limits.FILE_ROOM:
        raise ValueError("The values start at an impossible place")
    if header["pixdim"][0] == 0:  # the standard reads this as 1
        header["pixdim"][0] = 1
    header["xyzt_units"] &= 3  # the unit of length alone: nibabel raises on an unknown one of time
    placed = header["sform_code"] or header["qform_code"]
    affine = header.get_best_affine() if placed else np.diag([*header["pixdim"][1:4], 1])
    affine = affine[:3] * RAS_TO_LPS[:, None] * _MM_PER_UNIT.get(header.get_xyzt_units()[0], 1.0)
    shape = header.get_data_shape()
    stored = _stored(
        file, offset, shape, header.get_data_dtype(), _grid(file, shape, affine[:, 3], affine.T[:3])
    )
    slope, intercept = header.get_slope_inter()
    if slope is not None and (slope, intercept) != (1, 0):
        unscaled = stored.blocks
        stored.blocks = lambda first: (block.astype(float) * slope + intercept for block in unscaled(first))
        stored.step = 0.0 if stored.dtype.kind == "f" else abs(slope)
        stored.dtype = np.dtype(float)
    return stored


def open_metaimage(file: File) -> Stored:
    # ITK, the one library for this format, reads only from a path and follows the header's pointers.
    lines, header = io.BytesIO(_start(file, limits.HEADER_BYTES)), {}
    while "ElementDataFile" not in header:
        key, value = lines.readline().decode("latin-1").split("=", 1)
        header[key.strip()] = value.strip()

    def numbers(*keys: str) -> np.ndarray | None:
        return next((np.array(header[key].split(), float) for key in keys if key in header), None)

    def is_set(*keys: str) -> bool:
        return any(header.get(key, "").lower() in ("true", "1") for key in keys)

    if header["ElementDataFile"].upper() != "LOCAL":
        raise _detached(file, ".mha")
    if header.get("ElementNumberOfChannels", "1") != "1":
        raise _several_channels(file)
    if "BinaryData" in header and not is_set("BinaryData"):
        raise refusal("The values are stored as text. Save them in binary.", file.name)
    shape = [int(length) for length in header["DimSize"].split()][:16]
    order = ">" if is_set("BinaryDataByteOrderMSB", "ElementByteOrderMSB") else "<"
    grid = None
    if (spacing := numbers("ElementSpacing", "ElementSize")) is not None:
        matrix = numbers("TransformMatrix", "Rotation", "Orientation")
        directions = np.eye(len(shape)) if matrix is None else matrix.reshape(len(shape), -1)
        origin = numbers("Offset", "Position", "Origin")
        grid = _grid(file, shape, np.zeros(3) if origin is None else origin, directions * spacing[:, None])
    dtype = np.dtype(order + _META_TYPES[header["ElementType"]])
    return _stored(file, lines.tell(), shape, dtype, grid, inflate if is_set("CompressedData") else None)


def open_nrrd(file: File) -> Stored:
    import nrrd

    lines = io.BytesIO(_start(file, limits.HEADER_BYTES))
    header = nrrd.read_header(lines)
    if {"data file", "datafile"} & set(header):
        raise _detached(file, ".nrrd")
    if any(header.get(key) for key in ("line skip", "lineskip", "byte skip", "byteskip")):
        raise refusal("The header skips part of the file. Save it as a plain .nrrd.", file.name)
    if header["encoding"] not in ("raw", "gzip", "gz"):
        raise refusal(
            "This NRRD encoding is not read.", file.name, "raw or gzip", printable(header["encoding"])
        )
    shape, grid = header["sizes"].tolist()[:16], None
    scale = _MM_PER_UNIT.get((header.get("space units") or header.get("units") or ["mm"])[-1], 1.0)
    if "space directions" in header:
        steps = np.array(header["space directions"], float)
        if any(length > 1 and np.isnan(step).all() for length, step in zip(shape, steps, strict=True)):
            raise _several_channels(file)
        to_lps = _NRRD_SPACES.get(header.get("space", "").lower(), 1.0) * scale
        grid = _grid(
            file, shape, header.get("space origin", np.zeros(steps.shape[1])) * to_lps, steps * to_lps
        )
    elif "spacings" in header:
        grid = _grid(file, shape, np.zeros(3), np.diag(header["spacings"]) * scale)
    dtype = nrrd.reader._determine_datatype(header)
    return _stored(file, lines.tell(), shape, dtype, grid, None if header["encoding"] == "raw" else gunzip)


def _start(file: File, size: int) -> bytes:
    with file.open() as stream:
        return stream.read(size)


def _detached(file: File, single: str) -> Refused:
    return refusal(
        f"This header points to another file, which is not followed. Save it as one {single}.", file.name
    )


def _several_channels(file: File) -> Refused:
    return refusal("Each pixel holds several values. Save one value a pixel, such as a label map.", file.name)


def _grid(file: File, shape: Sequence[int], origin: np.ndarray, steps: np.ndarray) -> Grid | None:
    """Of the axes longer than 1; None if one of them is not in space."""
    axes = [axis for axis, length in enumerate(shape) if length != 1]
    if not axes or axes[-1] >= len(steps) or len(axes) > 3:
        return None
    return Grid.checked(origin, steps[axes], file.name)


def _stored(
    file: File,
    offset: int,
    shape: Sequence[int],
    dtype: np.dtype,
    grid: Grid | None,
    decompress: Callable[[IO[bytes]], IO[bytes]] | None = None,
) -> Stored:
    @contextmanager
    def open_values() -> Iterator[IO[bytes]]:
        with file.open() as stream:
            stream.seek(offset)
            yield decompress(stream) if decompress else stream

    blocks = raw_blocks(open_values, dtype)
    if decompress:  # such a stream cannot seek
        from_start = blocks
        blocks = decoded_blocks(lambda: from_start(0))
    return Stored(file.name, tuple(shape), dtype, blocks, fortran=True, x_first=True, grid=grid)
