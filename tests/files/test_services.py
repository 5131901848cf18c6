import errno
import hashlib
import io
import os
import shutil
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.utils import timezone

from challenge_platform.plumbing.files import services
from challenge_platform.plumbing.files import storage as folder_storage
from challenge_platform.plumbing.files.models import StoredFile
from challenge_platform.plumbing.files.tasks import sweep_unused_files
from challenge_platform.plumbing.jobs.outages import StoreDown
from challenge_platform.submissions.models import Submission
from tests.support import make
from tests.support.servers import free_port, use_bucket

pytestmark = pytest.mark.django_db


def replace(file, content):
    default_storage.delete(file.key)
    if content is not None:
        default_storage.save(file.key, ContentFile(content))


@pytest.mark.parametrize("size", [0, 5, 33 * 2**20])  # the last goes to a bucket in parts
@pytest.mark.parametrize("spooled", [False, True])
def test_bytes_come_back_by_every_way(storage, size, spooled):
    content = os.urandom(size)
    with TemporaryUploadedFile("x", None, 0, None) if spooled else io.BytesIO() as source:
        source.write(content)
        source.seek(0)
        file = services.store(source, "C:\\Users\\test\\results.zip")
    assert (file.name, file.size, file.sha256) == ("results.zip", size, hashlib.sha256(content).hexdigest())
    with services.open_stored(file) as opened, services.local_path(file) as path:
        assert opened.read() == path.read_bytes() == b"".join(services.checked_blocks(file)) == content
    services.discard(file)


def test_files_of_one_name_stay_apart(storage):
    files = [make.stored(content, "submission.zip") for content in (b"one", b"two")]
    assert [b"".join(services.checked_blocks(file)) for file in files] == [b"one", b"two"]


@pytest.mark.parametrize("fault", ["lost", "cut", "changed"])
def test_a_storage_fault_is_never_the_teams(storage, fault, settings):
    settings.JOB_RETRY_SECONDS = 0
    phase = make.phase()
    content = make.results().read()
    entry = make.submission(phase, make.team(phase.challenge), score=False)
    replace(entry.file, {"lost": None, "cut": content[:-9], "changed": content[:-9] + bytes(9)}[fault])
    make.run_jobs()
    assert Submission.objects.values_list("state", "attempt", "problems").get() == ("failed", None, [])


def test_only_unused_files_are_swept_and_only_after_a_day(storage):
    used, unused = make.dataset(make.challenge()).file, make.stored(b"unused")
    sweep_unused_files()
    assert default_storage.exists(unused.key)
    StoredFile.objects.update(created_at=timezone.now() - timedelta(hours=25))
    sweep_unused_files()
    assert [default_storage.exists(file.key) for file in (used, unused)] == [True, False]
    assert StoredFile.objects.get() == used


def test_nothing_is_deleted_during_a_backup():
    file = make.stored(b"discarded meanwhile")
    with services.keeping_all():
        services.discard(file)
        services.verify(services.unused().get())
    services.discard(file)
    assert not default_storage.exists(file.key) and not StoredFile.objects.exists()


def test_files_leave_the_last_of_the_disk_to_the_database(settings, monkeypatch):
    monkeypatch.setattr(folder_storage, "RESERVE", 2 * shutil.disk_usage(settings.DATA_DIR).total)
    with pytest.raises(OSError) as full:
        make.stored(b"x")
    assert full.value.errno == errno.ENOSPC and not StoredFile.objects.exists()


@pytest.mark.parametrize("fault", ["stopped", "wrong key"])
def test_a_store_that_is_down_says_so_and_keeps_the_row_for_the_sweeper(bucket, settings, fault):
    file = make.stored(b"x")
    broken = {
        "stopped": {"S3_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"},
        "wrong key": {"S3_SECRET_KEY": "another-test-key"},
    }
    use_bucket(settings, bucket | broken[fault])
    for action in (services.verify, services.open_stored, lambda _: make.stored(b"y")):
        with pytest.raises(StoreDown):
            action(file)
    services.discard(file)
    assert services.unused().contains(file)
