"""PNG, BMP, JPEG and TIFF. A palette image gives its indices, never its colors."""

import ctypes
import io
import logging
import math
import zlib
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

import numpy as np
from isal import isal_zlib
from PIL import Image, ImageMode

from ..problems import refusal
from . import limits
from .files import File, reading
from .stored import Stored, decoded_blocks

# The first row and column of each pass of an interlaced PNG, and its steps
_ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
_FROM_LEFT, _FROM_ABOVE = 1, 2  # PNG's filters Sub and Up
_DEFLATE = (8, 32946)
_BY_TIFFFILE = (1, 32773, *_DEFLATE)  # none, PackBits
_BY_PILLOW = (2, 3, 4, 5)  # fax codes and LZW, which tifffile leaves to a large optional package

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def _image(file: File) -> Any:
    """With the one decoder that the content calls for. Sizes are checked by the caller, not by Pillow."""
    plugin = file.kind.capitalize()
    decoder = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    return decoder(io.BytesIO(file.read(limits.PICTURE_BYTES)))


def as_shown(file: File) -> np.ndarray:
    """Gray, or 8-bit RGB."""
    with reading(file.name):
        image = _image(file)
        return _pixels(
            image if Image.getmodebase(image.mode) == "L" and image.mode != "LA" else image.convert("RGB")
        )


def open_picture(file: File) -> Stored:
    image = _image(file)
    if file.kind == "png" and ";16" in image.tile[0].args and image.mode.startswith(("RGB", "LA")):
        raise refusal("16-bit color is not read. Save it as a gray image.", file.name)
    if file.kind == "png" and image.is_animated:
        raise refusal("This is an animation. Save one image.", file.name)
    mode = ImageMode.getmode(image.mode)
    dtype = np.dtype("u1" if image.mode == "1" else mode.typestr)
    blocks = decoded_blocks(lambda: iter([_png_pixels(image) if file.kind == "png" else _pixels(image)]))
    return Stored(file.name, image.size[::-1], dtype, blocks, channels=len(mode.bands))


def _png_pixels(image: Any) -> np.ndarray:
    """ISA-L inflates several times faster than Pillow, and checks the sum."""
    data, packed = image.fp.getbuffer(), []
    place = image.tile[0].offset - 8
    while data[place + 4 : place + 8] == b"IDAT":
        length = int.from_bytes(data[place : place + 4])
        packed.append(data[place + 8 : place + 8 + length])
        place += length + 12
    # Pillow would leave missing rows black, without a word.
    bits, interlaced = data[24] * len(image.getbands()), image.info.get("interlace", 0)
    sizes = [
        (len(range(y, image.height, dy)), len(range(x, image.width, dx)))
        for y, x, dy, dx in (_ADAM7 if interlaced else [(0, 0, 1, 1)])
    ]
    expected = sum(height * (1 + math.ceil(width * bits / 8)) for height, width in sizes if width)
    inflater = isal_zlib.decompressobj()
    rows = inflater.decompress(b"".join(packed), expected + 1024)
    if not inflater.eof or len(rows) < expected:
        raise EOFError
    if data[24] == bits == 8 and not interlaced:
        lines = np.frombuffer(rows, np.uint8, expected).reshape(image.height, -1)
        if lines[:, 0].max() <= _FROM_ABOVE:
            return _unfiltered(lines)
    layout = image.tile[0].args, interlaced
    return _pixels(Image.frombytes(image.mode, image.size, zlib.compress(rows, level=0), "zip", layout))


def _unfiltered(lines: np.ndarray) -> np.ndarray:
    """Most masks store each row plainly or as differences, which NumPy undoes a whole row at a time."""
    filters, pixels = lines[:, 0], lines[:, 1:].copy()
    from_left = np.flatnonzero(filters == _FROM_LEFT)
    pixels[from_left] = pixels[from_left].cumsum(axis=1, dtype=np.uint8)
    for row in np.flatnonzero(filters[1:] == _FROM_ABOVE).tolist():
        below = pixels[row + 1]
        below += pixels[row]
    return pixels


def _pixels(image: Image.Image) -> np.ndarray:
    # Pillow's one-bit arrays hold 255 for True, which NumPy's logic does not expect.
    return np.asarray(image.convert("L")) & 1 if image.mode == "1" else np.asarray(image)


def open_tiff(file: File) -> Stored:
    import tifffile

    with file.open() as stream, tifffile.TiffFile(stream, name="image.tif", _multifile=False) as tiff:
        with suppress(IndexError):  # finding a page is far quicker than reading those before it
            tiff.pages[limits.TIFF_PAGES]
            raise refusal("The file has too many pages.", file.name, f"at most {limits.TIFF_PAGES:,}")
        first, count = tiff.pages.first, len(tiff.pages)
        for page in tiff.pages:
            if (page.shape, page.dtype, page.compression) != (first.shape, first.dtype, first.compression):
                raise refusal("The pages differ in size or type.", file.name)
            if math.prod(page.chunks) > max(4 * math.prod(page.shape), limits.FILE_ROOM):
                raise refusal("The image's tiles are far larger than the image.", file.name)
            if sum(page.databytecounts) > file.size:
                raise EOFError
        if first.compression not in (*_BY_TIFFFILE, *_BY_PILLOW):
            found = getattr(first.compression, "name", "another")
            raise refusal("This compression is not read.", file.name, "Deflate, LZW, PackBits or none", found)
        colored = first.axes.endswith("S") and first.shape[-1] <= 4
        shape, channels = (first.shape[:-1], first.shape[-1]) if colored else (first.shape, 1)
        by_pillow = first.compression in _BY_PILLOW or first.predictor == 3
        dtype = np.dtype(first.dtype)
        if by_pillow and dtype.itemsize > 4:
            raise refusal("64-bit values with this compression are not read.", file.name, "Deflate or none")

    def decode() -> Iterator[np.ndarray]:
        with file.open() as stream:
            if by_pillow:
                _silence_libtiff()
                image = Image.open(stream, formats=["TIFF"])
                for index in range(count):
                    image.seek(index)
                    yield _pixels(image)
            else:
                with tifffile.TiffFile(stream, name="image.tif", _multifile=False) as tiff:
                    for page in tiff.pages:
                        if page.compression in _DEFLATE:
                            _check_inflation(page, stream)
                        yield page.asarray(maxworkers=1)

    return Stored(file.name, (count, *shape), dtype, decoded_blocks(decode), channels=channels)


def _check_inflation(page: Any, stream: IO[bytes]) -> None:
    """tifffile inflates a strip to whatever size it has."""
    for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        stream.seek(offset)
        inflater = isal_zlib.decompressobj()
        inflater.decompress(stream.read(length), math.prod(page.chunks) * page.dtype.itemsize + 1024)
        if length and not inflater.eof:
            raise ValueError("The strip holds more than its pixels")


def _silence_libtiff() -> None:
    """It prints its errors straight to the terminal, and Pillow has no switch for that."""
    with suppress(AttributeError, OSError):
        ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)
