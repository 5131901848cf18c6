"""Files in and out of storage. Store before opening a transaction: copying is slow."""

import hashlib
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db.models import Exists, OuterRef, QuerySet

from .models import StoredFile

BLOCK = 2**20


def plain_name(name: str) -> str:
    """A file name that is safe in a header, an archive and a folder."""
    name = "".join(filter(str.isprintable, PureWindowsPath(name).name)).strip()[-200:]
    return name if name.strip(".") else "file"


def store(content: "IO[bytes] | File[Any]", name: str) -> StoredFile:
    file = content if isinstance(content, File) else File(content)
    digest, size = hashlib.sha256(), 0
    for block in file.chunks(BLOCK):
        digest.update(block)
        size += len(block)
    file.seek(0)
    key = uuid.uuid4().hex
    key = default_storage.save(f"{key[:2]}/{key}", file)
    return StoredFile.objects.create(key=key, name=plain_name(name), size=size, sha256=digest.hexdigest())


def store_path(path: Path, name: str = "") -> StoredFile:
    with path.open("rb") as content:
        return store(content, name or path.name)


def open_stored(file: StoredFile) -> "File[Any]":
    return default_storage.open(file.key, "rb")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


@contextmanager
def local_path(file: StoredFile) -> Iterator[Path]:
    """The file on this machine's disk, to be read only."""
    if isinstance(default_storage, FileSystemStorage):
        path = Path(default_storage.path(file.key))
        path.stat()  # a lost file is our fault, and must not reach a reader as the user's
        yield path
        return
    with scratch_folder() as folder:
        with open_stored(file) as source, (folder / "file").open("wb") as copy:
            shutil.copyfileobj(source, copy, BLOCK)
        yield folder / "file"


def unused() -> QuerySet[StoredFile]:
    files = StoredFile.objects.all()
    for link in StoredFile._meta.get_fields(include_hidden=True):
        if link.auto_created and link.is_relation:
            users = link.related_model._base_manager.filter(**{link.field.name: OuterRef("pk")})  # type: ignore[union-attr]
            files = files.filter(~Exists(users))
    return files


def discard(*files: StoredFile | None) -> None:
    """Delete those of the files that nothing points to, without waiting for the sweeper."""
    for file in unused().filter(pk__in=[file.pk for file in files if file]):
        file.delete()
        default_storage.delete(file.key)
