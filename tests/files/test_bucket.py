"""What we rely on in django-storages and boto3."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile

from challenge_platform.plumbing.files import services
from challenge_platform.plumbing.jobs.outages import StoreDown
from tests.support import make
from tests.support.servers import use_bucket

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("bucket")]
MB = 2**20


def test_all_threads_share_one_client():
    with ThreadPoolExecutor(1) as pool:
        theirs = pool.submit(lambda: default_storage.connection.meta.client).result()
    assert theirs is default_storage.client


def test_a_large_file_goes_in_and_out_in_little_memory():
    with TemporaryUploadedFile("large.bin", "text/html", 64 * MB, None) as upload:
        upload.truncate(64 * MB)
        default_storage.exists("warm-up")
        tracemalloc.start()
        try:
            file = services.store(upload, "large.bin")
            with services.open_stored(file) as content:
                assert content.read(3) == bytes(3)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert not upload.closed
    assert peak < 32 * MB
    assert default_storage.size(file.key) == 64 * MB


def test_a_missing_file_is_not_an_outage():
    for action in (default_storage.open, default_storage.size, default_storage.stream):
        with pytest.raises(FileNotFoundError):
            action("ab/missing")
    default_storage.delete("ab/missing")
    assert not default_storage.exists("ab/missing")


def test_a_missing_bucket_is_an_outage(bucket, settings):
    file = make.stored(b"x")
    use_bucket(settings, bucket | {"S3_BUCKET": "no-such-bucket"})
    with pytest.raises(StoreDown):
        services.open_stored(file)
