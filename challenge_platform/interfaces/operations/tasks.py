"""Importing these modules registers their chores."""

from . import alarm, warming  # noqa: F401
