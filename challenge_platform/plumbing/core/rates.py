import time

from django.core.cache import cache

from .refusals import TooMany

HOUR = 3600


def limit(key: str, per_hour: int, what: str) -> None:
    """Count one use in this clock hour, across all processes. Racing uses may count as one."""
    key = f"rate:{key}:{int(time.time() // HOUR)}"
    used = cache.get(key, 0)
    if used >= per_hour:
        raise TooMany(f"The limit is {per_hour} {what} an hour. Try again when the next hour starts.")
    cache.set(key, used + 1, HOUR)
