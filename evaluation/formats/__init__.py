"""Readers of the files that people send. Each checks a header before it decodes, and raises `Refused`."""
