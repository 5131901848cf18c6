"""What a worker's process is doing, in memory that it shares with the parent that watches it."""

import ctypes
import time
import uuid

from .models import Job


class Activity(ctypes.Structure):
    """Times are those of `time.monotonic`. There is no lock, which a killed process would keep for good."""

    _fields_ = [
        ("alive_at", ctypes.c_double),  # when it last looked for a job or renewed a lease
        ("started_at", ctypes.c_double),  # 0 between jobs
        ("token_text", ctypes.c_char * 36),
    ]

    def show_life(self) -> None:
        self.alive_at = time.monotonic()

    def begin(self, job: Job) -> None:
        self.token_text = str(job.token).encode()
        self.started_at = time.monotonic()
        self.show_life()

    def end(self) -> None:
        self.started_at = 0
        self.show_life()

    @property
    def token(self) -> uuid.UUID:
        return uuid.UUID(self.token_text.decode())

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - float(self.alive_at)

    @property
    def job_seconds(self) -> float:
        started_at = float(self.started_at)
        return time.monotonic() - started_at if started_at else 0


own = Activity()  # this process's. In a worker, it is replaced with one that the parent can read.
