"""How long one step of a search goes on."""

import time

LONGEST_STEP = 300  # seconds


class Clock:
    """It starts once the step has found its place again.

    That can take long, as in a tar.gz, which is inflated from its start. The step is then longer too, so that
    most of the time still goes into the search.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._made_at = time.monotonic()
        self._deadline: float | None = None

    def is_up(self) -> bool:
        """Never at the first call, so that each step gets something done."""
        now = time.monotonic()
        if self._deadline is not None:
            return now >= self._deadline
        in_proportion = min(4 * (now - self._made_at), LONGEST_STEP)
        self._deadline = now + (max(self._seconds, in_proportion) if self._seconds else 0)
        return False
