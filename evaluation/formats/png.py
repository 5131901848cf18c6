"""The one check of a PNG that Pillow leaves out."""

import io
import struct

from . import limits
from .blame import header_values
from .files import inflate

_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by color type
# Each pass over the image: its first column and row, and its steps between columns and rows.
_ONE_PASS = ((0, 0, 1, 1),)
_INTERLACED = (
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
)


def require_every_row(data: bytes) -> None:
    """Raises `EOFError` where Pillow would make the missing rows black. It must have verified the file."""
    header = b""
    packed = io.BytesIO()
    place = 8  # past the signature
    while place + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        content = data[place + 8 : place + 8 + length]
        if kind == b"IHDR":
            header = content
        elif kind == b"IDAT":
            packed.write(content)
        elif kind == b"IEND":
            break
        place += length + 12

    packed.seek(0)
    rows = inflate(packed)
    left = _unpacked_size(header)
    while left:
        piece = rows.read(min(left, limits.MIB))
        if not piece:
            raise EOFError
        left -= len(piece)


def _unpacked_size(header: bytes) -> int:
    width, height, depth, color_type, _, _, is_interlaced = struct.unpack_from(">IIBBBBB", header)
    with header_values():
        bits = depth * _CHANNELS[color_type]
    size = 0
    for left, top, across, down in _INTERLACED if is_interlaced else _ONE_PASS:
        columns = len(range(left, width, across))
        if columns:
            row_bytes = 1 + (columns * bits + 7) // 8  # the first names the row's filter
            size += row_bytes * len(range(top, height, down))
    return size
