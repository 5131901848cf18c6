"""The rate limiter: it counts uses within each minute or hour of the clock."""

import time
from dataclasses import dataclass

from django.core.cache import caches

from .refusals import TooMany


@dataclass(frozen=True)
class Limiter:
    seconds: int
    cache: str

    def allows(self, key: str, most: int) -> bool:
        """Counts one use, unless there have been `most` in this period. Racing uses may count as one."""
        counts = caches[self.cache]
        period = int(time.time() // self.seconds)
        key = f"rate:{key}:{period}"
        used = counts.get(key, 0)
        if used >= most:
            return False
        counts.set(key, used + 1, self.seconds)
        return True

    def seconds_left(self) -> float:
        return self.seconds - time.time() % self.seconds


HOURLY = Limiter(3600, "default")  # for what is costly: all processes share the count, in the database
EACH_MINUTE = Limiter(60, "process")  # for every request: each process counts for itself, in memory


def limit(key: str, per_hour: int, what: str) -> None:
    if not HOURLY.allows(key, per_hour):
        raise TooMany(f"The limit is {per_hour} {what} an hour. Try again when the next hour starts.")
