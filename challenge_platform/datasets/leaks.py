"""Copies of a reference's truth among the files that teams download."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from evaluation.formats import limits
from evaluation.formats.archives import is_archive, members, open_files
from evaluation.formats.files import File, reading
from evaluation.formats.names import stem
from evaluation.problems import Refused

from ..challenges.models import Reference
from ..files.models import StoredFile
from ..files.services import local_path
from .models import Dataset

TRUTH = re.compile(r"(masks|truth|ellipses|measurements)[/.]", re.IGNORECASE)


def leaks(dataset: Dataset, path: Path) -> list[str]:
    """One finding for each unpublished phase of whose truth the dataset at `path` holds unchanged files."""
    references = Reference.objects.filter(
        phase__in=dataset.challenge.phases().filter(published_at=None)
    ).exclude(state__in=[Reference.State.REFUSED, Reference.State.REPLACED])
    phases_of: dict[tuple[int, bytes], set[str]] = defaultdict(set)
    for reference in references.select_related("file", "phase__task").defer("described"):
        with suppress(Refused):  # its own check says what is wrong with it
            for content in _telling_contents(reference.file, reference.file.sha256):
                phases_of[content].add(str(reference.phase))
    sizes = {size for size, _ in phases_of}
    examples: dict[str, str] = {}
    with suppress(Refused):  # the search for headers holds back what cannot be read
        for file in _files(File.at(path, dataset.file.name)) if sizes else ():
            for phase in phases_of.get(_content(file), ()) if file.size in sizes else ():
                examples.setdefault(phase, file.name)
    return [f"It holds the truth of “{phase}”, such as {name}." for phase, name in sorted(examples.items())]


def _files(outer: File) -> Iterator[File]:
    return members(outer, max(outer.size, 2 * limits.GIB)) if is_archive(outer) else iter([outer])


def _content(file: File) -> tuple[int, bytes]:
    with reading(file.name), file.opener() as stream:
        return file.size, hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]


@lru_cache(maxsize=32)
def _telling_contents(reference: StoredFile, _sha256: str) -> list[tuple[int, bytes]]:
    """What several cases share, such as a blank mask, tells nothing and is in the training data too."""
    cases_of = defaultdict(set)
    with local_path(reference) as path:
        files = open_files(path)
        task = files.named("task", (".toml",))
        for file in files:
            if task and TRUTH.match(file.name, task.name.rfind("/") + 1):
                cases_of[_content(file)].add(stem(file.name))
    return [content for content, cases in cases_of.items() if len(cases) == 1]
