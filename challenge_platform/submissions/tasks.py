"""Importing these modules registers their jobs and chores."""

from . import reminders  # noqa: F401
