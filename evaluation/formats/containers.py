"""NumPy and HDF5 files."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from ..problems import listing, refusal
from . import limits
from .archives import members
from .files import File
from .stored import TRANSPOSE_BYTES, Stored, decoded_blocks, raw_blocks

MAX_VARIABLES = 1000


def open_npy(file: File) -> Stored:
    with file.open() as stream:
        start = io.BytesIO(stream.read(2**14))  # NumPy itself reads no longer header
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(start)

    @contextmanager
    def open_values() -> Iterator[IO[bytes]]:
        with file.open() as stream:
            stream.seek(start.tell())
            yield stream

    return Stored(file.name, shape, dtype, raw_blocks(open_values, dtype), fortran=fortran)


def open_npz(file: File) -> Stored:
    arrays = {inner.name: open_npy(inner) for inner in members(file, file.size) if inner.kind == "npy"}
    stored = arrays[only_image({name: array.shape for name, array in arrays.items()}, file)]
    stored.name = file.name
    return stored


def only_image(shapes: dict[str, tuple[int, ...]], file: File) -> str:
    """The name of the one array that can be an image. Scalars and vectors beside it are settings."""
    images = [name for name, shape in shapes.items() if sum(length > 1 for length in shape) > 1]
    if len(images) != 1:
        raise refusal(
            "The file must hold exactly one array of images.", file.name, found=listing(images) or "none"
        )
    return images[0]


def open_hdf5(file: File) -> Stored:
    """Also MATLAB's v7.3, which is HDF5 with the axes reversed."""
    import h5py

    shapes: dict[str, tuple[int, ...]] = {}
    seen: list[str] = []

    def visit(name: str, item: Any) -> None:  # h5py does not visit links
        seen.append(name)
        if len(seen) > MAX_VARIABLES:
            raise refusal("The file holds too many objects.", file.name, "one array")
        if isinstance(item, h5py.Dataset) and item.shape and not name.startswith("#"):
            shapes[name] = item.shape

    with file.open() as stream, h5py.File(stream, "r") as root:
        root.visititems(visit)
        name = only_image(shapes, file)
        dataset = root[name]
        if dataset.external or dataset.is_virtual:
            raise refusal(
                "The array points to another file, which is not followed. Save the values.", file.name
            )
        shape = dataset.shape
        dtype = dataset.dtype
        chunks = dataset.chunks
        if chunks and math.prod(chunks) > max(math.prod(shape), limits.FILE_ROOM):
            raise refusal("The array's chunks are far larger than the array.", file.name)
        settings = dataset.id.get_create_plist()
        if not all(h5py.h5z.filter_avail(settings.get_filter(i)[0]) for i in range(settings.get_nfilters())):
            raise refusal("The array's compression is not read.", file.name, "gzip, lzf or none")

    def decode() -> Iterator[np.ndarray]:
        axis = next(axis for axis, length in enumerate(shape) if length > 1)
        # Whole chunks at a time where memory allows, so that each is inflated once.
        most = max(2 * TRANSPOSE_BYTES // (math.prod(shape[axis + 1 :]) * dtype.itemsize), 1)
        step = min(chunks[axis], most) if chunks else 1
        with file.open() as stream, h5py.File(stream, "r") as root:
            for first in range(0, shape[axis], step):
                yield root[name][(0,) * axis + (slice(first, first + step),)]

    matlab = file.kind == "mat73"
    return Stored(file.name, shape[::-1] if matlab else shape, dtype, decoded_blocks(decode), fortran=matlab)
