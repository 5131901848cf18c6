"""Importing these modules registers their jobs and chores."""

from . import references, reminders, scoring  # noqa: F401
