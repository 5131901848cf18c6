from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass(frozen=True)
class Window:
    """From `opens_at` up to, but not including, `closes_at`. A missing end is unbounded."""

    opens_at: datetime | None
    closes_at: datetime | None

    def is_upcoming(self, now: datetime) -> bool:
        return self.opens_at is not None and now < self.opens_at

    def is_over(self, now: datetime) -> bool:
        return self.closes_at is not None and now >= self.closes_at

    def why_shut(self, now: datetime, subject: str) -> str:
        """A sentence about `subject`, or nothing while the window is open."""
        if self.opens_at and self.is_upcoming(now):
            return f"{subject} opens on {in_utc(self.opens_at)}."
        if self.closes_at and self.is_over(now):
            return f"{subject} closed on {in_utc(self.closes_at)}."
        return ""


def in_utc(instant: datetime) -> str:
    instant = instant.astimezone(UTC)
    clock = f"{instant:%H:%M:%S}".removesuffix(":00")
    return f"{instant.day} {instant:%b %Y}, {clock} UTC"
