"""Runs inside the site under drill. A trap is a file in TRAPS; the first process to pass it springs it."""
