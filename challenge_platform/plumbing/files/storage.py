"""Files in a folder. `s3.BucketStorage` is the other choice."""

import errno
import os
import shutil
import threading
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage

RESERVE = 200 * 2**20  # files never take the last of the disk, so the database can go on
LARGE = 2**20

# Sixty at once take no less time, and each of the database's commits would wait behind them all.
_one_large_flush = threading.Lock()


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class FolderStorage(FileSystemStorage):
    def _require_room(self, needed: int) -> None:
        Path(self.location).mkdir(mode=0o700, exist_ok=True)  # someone may have removed it
        if shutil.disk_usage(self.location).free < RESERVE + needed:
            raise OSError(errno.ENOSPC, "The disk that holds the files is full")

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        if hasattr(content, "temporary_file_path") and not Path(content.temporary_file_path()).exists():
            content = File(content)  # cleared away, but still open to copy from
        needed = 0 if hasattr(content, "temporary_file_path") else getattr(content, "size", 0)
        self._require_room(needed)
        name = super().save(name, content, max_length)
        path = Path(self.path(name))
        # A receipt follows the save, so the file must by then survive a power cut.
        with _one_large_flush if path.stat().st_size > LARGE else nullcontext():
            _flush(path)
        _flush(path.parent)
        _flush(path.parent.parent)
        return name

    def stream(self, name: str, start: int = 0) -> IO[bytes]:
        """Reads on from `start`, without fetching anything ahead."""
        file = Path(self.path(name)).open("rb", buffering=0)  # noqa: SIM115
        file.seek(start)
        return file

    def begin_join(self, name: str) -> str:
        self.save(name, ContentFile(b""))
        return ""  # a folder needs no token

    def write_at(self, name: str, offset: int, blocks: Iterable[bytes]) -> None:
        path = Path(self.path(name))
        with path.open("r+b") as file:
            file.seek(offset)
            for block in blocks:
                self._require_room(len(block))
                file.write(block)
        with _one_large_flush:
            _flush(path)

    def end_join(self, name: str, token: str) -> None:
        """Each piece is in its place already."""
