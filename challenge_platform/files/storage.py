import os
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage


class FolderStorage(FileSystemStorage):
    """A receipt follows the save, so the file must by then survive a power cut."""

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        try:
            name = super().save(name, content, max_length)
        except OSError:
            self.delete(str(name))  # a full disk must not stay full of half a file
            raise
        path = Path(self.path(name))
        for written in (path, path.parent):
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name
