"""One pass over every file, in steps that can stop anywhere and go on in another process."""

import math
from pathlib import Path

from ..formats.files import File
from ..problems import Problem, Refused, listing
from .clock import Clock
from .copies import Truths
from .identity import identifying, identity_findings
from .records import Finding, Progress, Tally
from .walk import Entry, walk

MOST_FILES = 10_000_000  # only archives made to multiply hold more


def search(upload: File, truths: Truths, progress: Progress, clock: Clock) -> None:
    """Add to `progress` until it is done or the time is up."""
    for entry in walk(upload, progress.place):
        if entry.place != progress.place:
            progress.place = entry.place
            progress.pieces_done = 0
        progress.percent = min(int(100 * entry.share), 99)
        if progress.files_done == MOST_FILES:
            progress.unread.add(upload.name, [], {f"It holds over {MOST_FILES:,} files."})
            break
        if clock.is_up() or not _search_file(entry, truths, progress, clock):
            return
        progress.files_done += 1
    progress.percent = 100
    progress.is_done = True


def _search_file(entry: Entry, truths: Truths, progress: Progress, clock: Clock) -> bool:
    """Whether it got to the file's end."""
    try:
        if isinstance(entry.file, Refused):
            raise entry.file
        if progress.pieces_done == 0:
            for group, keywords in identifying(entry.file).items():
                progress.identity.setdefault(group, Tally()).add(entry.name, entry.place, keywords)
        for found in truths.copies_in(entry.file, progress.pieces_done):
            for key, cases in found.items():
                progress.truth.setdefault(key, Tally()).add(entry.name, entry.place, cases)
            progress.pieces_done += 1
            if clock.is_up():
                return False
    except Refused as refused:
        progress.unread.add(entry.name, entry.place, {refused.problems[0].message})
    return True


def header_findings(progress: Progress) -> list[Finding]:
    """What may identify someone, and what could not be searched."""
    findings = identity_findings(progress)
    if progress.unread.count:
        causes = listing((cause.rstrip(".") for cause in sorted(progress.unread.details)), 3)
        message = f"This could not be searched, so check it yourself: {causes}."
        files = progress.unread.files
        findings.append(Finding(message=message, file=files, topics=(files, message)))
    return findings


def identifying_headers(path: Path, name: str = "") -> list[Problem]:
    """What looks identifying in a file, or in every file of an archive."""
    progress = Progress()
    search(File.at(Path(path), name), Truths({}), progress, Clock(math.inf))
    return [Problem(message=found.message, file=found.file) for found in header_findings(progress)]
