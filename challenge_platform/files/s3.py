"""Files in a bucket of any S3 store."""

import errno
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from boto3.exceptions import Boto3Error, S3UploadFailedError
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from s3transfer.exceptions import RetriesExceededError
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from ..jobs.outages import StoreDown

CLIENT = Config(
    signature_version="s3v4",
    s3={"addressing_style": "path"},
    connect_timeout=30,  # it also bounds each wait while a body is sent
    read_timeout=60,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=100,
    # boto3's default checksums break some stores, and we check SHA-256 ourselves.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
TRANSFER = TransferConfig(multipart_threshold=32 * 2**20, multipart_chunksize=32 * 2**20, use_threads=False)
FULL = ("QuotaExceeded", "InsufficientStorage", "XMinioStorageFull")

_few_uploads = threading.Semaphore(4)  # in a rush, more at once only make the store time out


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, Boto3Error, RetriesExceededError, HTTPError) as error:
        answer = error.__context__ if isinstance(error, S3UploadFailedError) else error
        code = answer.response["Error"].get("Code") if isinstance(answer, ClientError) else None
        if code == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "The store does not have this file") from error
        if code in FULL:
            raise OSError(errno.ENOSPC, "The store is full") from error
        raise StoreDown(str(error)) from error


class _Download(io.RawIOBase):
    def __init__(self, body: Any) -> None:
        self.body = body

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        with _plain_errors():
            return self.body.read(size if size >= 0 else None)

    def close(self) -> None:
        self.body.close()
        super().close()


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=CLIENT, transfer_config=TRANSFER, max_memory_size=2**20, **options)
        # One client for all threads, which boto3 allows. One for each would cost 10 MB a thread.
        self._connections = SimpleNamespace()
        self.client = self.connection.meta.client

    def _save(self, name: str, content: Any) -> str:
        with _plain_errors():
            if not hasattr(content, "temporary_file_path"):
                return super()._save(name, content)
            # From a path, boto3 streams each part. From an open file, it holds the part in memory.
            content.flush()
            with _few_uploads:
                self.client.upload_file(
                    content.temporary_file_path(), self.bucket_name, name, Config=TRANSFER
                )
            return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        with _plain_errors():
            file = super()._open(name, mode)
            file.open()  # fetches it now, while a failure is still told apart
            return file

    def delete(self, name: str) -> None:
        with _plain_errors():
            super().delete(name)

    def stream(self, name: str, start: int = 0) -> Any:
        """Reads on from `start`, without fetching anything ahead."""
        part = {"Range": f"bytes={start}-"} if start else {}
        with _plain_errors():
            return _Download(self.client.get_object(Bucket=self.bucket_name, Key=name, **part)["Body"])
