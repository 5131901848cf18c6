"""Someone tidies the data folder while the site runs."""

import io
import shutil
from pathlib import Path

from django.core.files.uploadedfile import TemporaryUploadedFile

from challenge_platform.interfaces.operations.doctor import examine
from challenge_platform.plumbing.files.storage import FolderStorage
from challenge_platform.plumbing.jobs.health import SWEEPER, beat, lanes_in_use


def test_an_upload_is_stored_whole_though_its_temporary_file_was_deleted(tmp_path):
    with TemporaryUploadedFile("results.npy", None, 5, None) as upload:
        upload.write(b"12345")
        Path(upload.temporary_file_path()).unlink()
        FolderStorage(tmp_path).save("ab/key", upload)
    assert (tmp_path / "ab/key").read_bytes() == b"12345"


def test_the_folder_for_files_is_made_again(tmp_path):
    storage = FolderStorage(tmp_path / "files")
    storage.save("ab/first", io.BytesIO(b"1"))
    shutil.rmtree(tmp_path / "files")
    storage.save("ab/second", io.BytesIO(b"2"))
    assert (tmp_path / "files/ab/second").read_bytes() == b"2"


def test_the_doctor_notices_that_no_temporary_file_can_be_made(db, settings, tmp_path):
    for role in (*lanes_in_use(), SWEEPER):
        beat(role)
    settings.SCRATCH_DIR = tmp_path / "a-file"
    settings.SCRATCH_DIR.touch()
    assert [part for part, finding in examine() if finding.level == "FAIL"] == ["disk"]
