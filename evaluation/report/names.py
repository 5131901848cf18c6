"""Ordering and shortening of the names that users give to teams, cases and strata."""

import re
from collections.abc import Iterable

from anyascii import anyascii

GRADES = [
    ["low", "medium", "high"],
    ["small", "medium", "large"],
    ["poor", "fair", "good", "excellent"],
    ["easy", "medium", "hard"],
    ["mild", "moderate", "severe"],
    ["first", "second", "third"],
]


def in_order(names: Iterable[str]) -> list[str]:
    """Grades from low to high; otherwise by name, with 9 before 10."""
    names = list(names)
    for grades in GRADES:
        if all(name.lower() in grades for name in names):
            return sorted(names, key=lambda name: grades.index(name.lower()))

    def natural(name: str) -> list:
        parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", name.lower())
        return [float(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(names, key=natural)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def words(key: str) -> str:
    return key.replace("_", " ")


def slug(name: str) -> str:
    """A part of a file name that is safe on every system, and in LaTeX."""
    return re.sub(r"[^a-z0-9]+", "-", anyascii(name).lower())[:40].strip("-") or "x"
