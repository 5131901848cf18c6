"""MATLAB files up to v7. SciPy's reader loads a stack whole and trusts its lengths; this one streams."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from ..problems import printable, refusal
from .blame import Damaged, header_values
from .containers import MAX_VARIABLES, only_image
from .files import File, inflate
from .stored import BLOCK_BYTES, Stored, decoded_blocks, from_bytes

_FIRST_ELEMENT = 128
_MATRIX = 14
_COMPRESSED = 15
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX = 0x800
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}


class _Variable:
    """The header of the element at a stream's position. It leaves `stream` at the first value."""

    def __init__(self, stream: IO[bytes], order: str) -> None:
        self.stream = stream
        self._order = order
        self.name = ""
        self.shape: tuple[int, ...] = ()
        kind, self.size, _ = self._tag()
        if kind == _COMPRESSED:
            self.stream = inflate(stream)
            kind, _, _ = self._tag()
        flags = struct.unpack_from(order + "I", self._field())[0] if kind == _MATRIX else 0
        if flags & 0xFF not in _NUMERIC_CLASSES:
            return
        self.shape = tuple(from_bytes(self._field(), np.dtype(order + "i4")).tolist())
        self.name = printable(self._field().decode("latin-1"))
        kind, self.length, _ = self._tag()
        with header_values():
            self.dtype = np.dtype(complex if flags & _COMPLEX else order + _TYPES[kind])

    def _tag(self) -> tuple[int, int, int]:
        """A field's type, its length, and the room it takes. A short one shares eight bytes with its tag."""
        (word,) = struct.unpack(self._order + "I", self.stream.read(4))
        if word >> 16:
            return word & 0xFFFF, word >> 16, 4
        (length,) = struct.unpack(self._order + "I", self.stream.read(4))
        return word, length, length + -length % 8

    def _field(self) -> bytes:
        _, length, room = self._tag()
        if room > 4096:
            raise Damaged("No name or shape is this long")
        return self.stream.read(room)[:length]


def open_mat(file: File) -> Stored:
    @contextmanager
    def variable_at(place: int) -> Iterator[_Variable]:
        with file.open() as stream:
            order = "<" if stream.read(_FIRST_ELEMENT).endswith(b"IM") else ">"
            stream.seek(place)
            yield _Variable(stream, order)

    found: list[tuple[int, _Variable]] = []
    place = _FIRST_ELEMENT
    while place < file.size:
        if len(found) == MAX_VARIABLES:
            raise refusal("The file holds too many variables.", file.name, "one array")
        with variable_at(place) as variable:
            found.append((place, variable))
            place += 8 + variable.size
    name = only_image({variable.name: variable.shape for _, variable in found}, file)
    place, chosen = next((place, variable) for place, variable in found if variable.name == name)

    def decode() -> Iterator[np.ndarray]:
        if chosen.length != math.prod(chosen.shape) * chosen.dtype.itemsize:
            raise Damaged("The shape and the length disagree")
        with variable_at(place) as variable:
            for done in range(0, chosen.length, BLOCK_BYTES):
                yield from_bytes(variable.stream.read(min(BLOCK_BYTES, chosen.length - done)), chosen.dtype)
            variable.stream.read(16)  # past the padding, where zlib checks its sum

    return Stored(file.name, chosen.shape, chosen.dtype, decoded_blocks(decode), fortran=True)
