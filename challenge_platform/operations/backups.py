"""A backup is a folder that does not depend on the kind of database or storage it came from:

manifest.json    written last; a folder without one is no backup
rows.jsonl.gz    every row, from one instant
secret_key
files/           each file that those rows point to, under its key
"""

import gzip
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, time
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import serializers
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model, QuerySet
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from ..core.refusals import Conflict, Invalid
from ..files import services as files
from ..files.models import StoredFile
from ..settings.environment import SECRET_KEY_FILE, text
from .doctor import is_migrated

FORMAT = 1
MANIFEST, ROWS, KEY = "manifest.json", "rows.jsonl.gz", "secret_key"
# `migrate` fills the first two; the others tell of running processes.
LEFT_OUT = ("auth.Permission", "contenttypes.ContentType", "jobs.Pulse", "files.Hold")

Track = Callable[[list[StoredFile], str], Iterable[StoredFile]]  # shows progress


class Versioned(BaseModel):
    format: int


class Manifest(Versioned):
    created_at: datetime
    migrations: list[str]
    rows: dict[str, int]
    sha256: dict[str, str]  # of the rows and the key; the rows hold those of the files
    lost_files: list[str]  # missing or damaged on the site when the backup was made


class ExactEncoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        # Django's keeps only milliseconds, and the order of two entries may hang on less.
        return o.isoformat() if isinstance(o, datetime | time) else super().default(o)


def _models() -> list[type[Model]]:
    return [
        model
        for model in apps.get_models()
        if model._meta.managed and not model._meta.proxy and model._meta.label not in LEFT_OUT
    ]


def _migrations() -> list[str]:
    return sorted(f"{app}.{name}" for app, name in MigrationLoader(None).graph.leaf_nodes())


def _sha256(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _untracked(stored: list[StoredFile], _: str) -> list[StoredFile]:
    return stored


@contextmanager
def _one_instant() -> Iterator[None]:
    """A reading transaction that holds up no writer, as `atomic` would on SQLite."""
    repeatable = " ISOLATION LEVEL REPEATABLE READ READ ONLY" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" + repeatable)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _rows_of(model: type[Model]) -> QuerySet[Any]:
    rows = model._base_manager.order_by("pk")
    return rows.exclude(pk__in=files.unused()) if model is StoredFile else rows


def _write_rows(path: Path) -> tuple[dict[str, int], list[StoredFile]]:
    with _one_instant(), gzip.open(path, "wt", compresslevel=3, encoding="utf-8") as stream:
        for model in _models():
            serializers.serialize("jsonl", _rows_of(model).iterator(200), stream=stream, cls=ExactEncoder)
        return {model._meta.label: _rows_of(model).count() for model in _models()}, list(_rows_of(StoredFile))


def _copy_out(file: StoredFile, folder: Path) -> bool:
    path = folder / "files" / file.key
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        files.copy_to(file, path)
    except (FileNotFoundError, files.Damaged):  # one lost file must not leave all the rest without a backup
        path.unlink()
        return False
    return True


def back_up(folder: Path, track: Track = _untracked) -> Manifest:
    """The site may be running."""
    if not is_migrated():
        raise Conflict(
            f"There is no site of this version in {settings.DATA_DIR} or its database. "
            "Check --data-dir; after an upgrade, run `challenge-platform migrate`."
        )
    if folder.exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty. Give each backup a folder of its own.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)  # it holds the truth, and the key to every session
    try:
        with files.keeping_all():
            created_at = timezone.now()
            counts, stored = _write_rows(folder / ROWS)
            lost = [file.key for file in track(stored, "Copying files") if not _copy_out(file, folder)]
        (folder / KEY).write_text(settings.SECRET_KEY)
        manifest = Manifest(
            format=FORMAT,
            created_at=created_at,
            migrations=_migrations(),
            rows=counts,
            sha256={name: _sha256(folder / name) for name in (ROWS, KEY)},
            lost_files=lost,
        )
        os.sync()
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2))
        os.sync()
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # half a backup would only fill the disk
        raise
    return manifest


def _read_manifest(folder: Path) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
        if (found := Versioned.model_validate_json(content).format) != FORMAT:
            raise Invalid(f"This backup has format {found}, and this version reads format {FORMAT}.")
        manifest = Manifest.model_validate_json(content)
    except FileNotFoundError:
        raise Invalid(f"{folder} has no {MANIFEST}: it is not a backup, or not a finished one.") from None
    except ValidationError:
        raise Invalid(f"{folder / MANIFEST} is damaged.") from None
    if manifest.migrations != _migrations():
        raise Invalid(
            "This backup comes from a version with other tables. Restore it with the version "
            f"that the site ran on {manifest.created_at:%Y-%m-%d}, then upgrade."
        )
    return manifest


def _require_intact(path: Path, sha256: str | None) -> None:
    if not path.is_file():
        raise Invalid(f"The backup is incomplete: {path} is missing.")
    if _sha256(path) != sha256:
        raise Invalid(f"The backup is damaged: {path} does not have its SHA-256.")


def _read_rows(folder: Path, only: type[Model] | None = None) -> Iterator[Any]:
    start = f'{{"model": "{only._meta.label_lower}"' if only else ""
    with gzip.open(folder / ROWS, "rt", encoding="utf-8") as stream:
        yield from serializers.deserialize("jsonl", (line for line in stream if line.startswith(start)))


def verify(folder: Path, track: Track = _untracked) -> tuple[Manifest, list[StoredFile]]:
    manifest = _read_manifest(folder)
    for name in (ROWS, KEY):
        _require_intact(folder / name, manifest.sha256.get(name))
    stored = [
        row.object for row in _read_rows(folder, StoredFile) if row.object.key not in manifest.lost_files
    ]
    for file in track(stored, "Checking hashes"):
        _require_intact(folder / "files" / file.key, file.sha256)
    return manifest, stored


def _copy_in(file: StoredFile, folder: Path) -> None:
    with suppress(FileNotFoundError, files.Damaged):
        return files.verify(file)  # the storage has outlived the database, or this is a second try
    default_storage.delete(file.key)
    with (folder / "files" / file.key).open("rb") as content:
        default_storage.save(file.key, File(content))
    files.verify(file)


def _require_empty_site() -> None:
    sqlite = settings.SQLITE_FILE
    if connection.vendor != "sqlite" and sqlite.exists() and sqlite.stat().st_size:
        # A later command that lacked DATABASE_URL, such as a nightly backup, would work on the old rows.
        raise Conflict(f"{settings.DATA_DIR} holds an SQLite site. Restore into a new data folder.")
    if used := [model._meta.label for model in _models() if model._base_manager.exists()]:
        raise Conflict(
            f"This site is not empty: it has {used[0]} rows. Restore into a new folder or database."
        )


def restore(folder: Path, track: Track = _untracked) -> Manifest:
    """Into a migrated site that is empty and not running. If it fails, the site stays empty."""
    _require_empty_site()
    manifest, stored = verify(folder, track)
    secret_key = (folder / KEY).read_text()
    if text("SECRET_KEY") not in ("", secret_key):
        raise Conflict(f"SECRET_KEY differs from the backup's. Set it to the contents of {folder / KEY}.")
    for file in track(stored, "Copying files"):
        _copy_in(file, folder)
    with transaction.atomic():  # foreign keys are checked at its end, so the order is free
        for row in _read_rows(folder):
            row.save(force_insert=True)
        if {model._meta.label: model._base_manager.count() for model in _models()} != manifest.rows:
            raise Invalid("The restored rows are not those that the manifest counts. Nothing was kept.")
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), _models()):
                cursor.execute(statement)
        if not text("SECRET_KEY"):
            SECRET_KEY_FILE.write_text(secret_key)
    return manifest
