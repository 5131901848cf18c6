"""Reading parts of a stored file, without copying all of it from a bucket first."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from .models import StoredFile
from .services import Damaged, stream

BUFFER = 2**20


class _Reader(io.RawIOBase):
    """It asks the store anew only after a jump."""

    def __init__(self, file: StoredFile, faults: list[OSError]) -> None:
        self._file = file
        self._faults = faults
        self._position = 0
        self._stream: IO[bytes] | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < 0:
            raise OSError("Seek before the start")
        if position != self._position:
            self._hang_up()
            self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._file.size:
            return 0
        try:
            self._stream = self._stream or stream(self._file, self._position)
            data = self._stream.read(len(buffer))
            if not data:
                raise Damaged(f"The stored file {self._file.key} no longer has its size.")
        except OSError as fault:
            self._faults.append(fault)
            raise
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _hang_up(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None


@contextmanager
def opener(file: StoredFile) -> Iterator[Callable[[], IO[bytes]]]:
    """A function that opens the file, as often as it is called.

    A reader of archives takes a failing store for a damaged archive, so that fault is raised at the end.
    """
    faults: list[OSError] = []
    with ExitStack() as opened:
        yield lambda: opened.enter_context(io.BufferedReader(_Reader(file, faults), BUFFER))
    if faults:
        raise faults[0]
