"""Making a reference of a zip that has no task.toml, from its owner's answers about what is in it."""

import json
import re
import shutil
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w
from django.db import transaction

from evaluation.formats import limits
from evaluation.formats.archives import Files, open_files
from evaluation.formats.files import File, reading
from evaluation.formats.names import base_name, stem
from evaluation.problems import Refused, listing

from ..accounts.models import User
from ..challenges.models import Phase, Reference
from ..challenges.policy import require_organizer
from ..plumbing.core.refusals import Refusal
from ..plumbing.files.models import StoredFile
from ..plumbing.files.services import BLOCK, local_path, scratch_folder, store_path
from ..plumbing.jobs.models import Job, Progress
from ..plumbing.jobs.queue import enqueue, finishing
from ..plumbing.jobs.registry import handler
from .jobs import ARRANGE_REFERENCE, SURVEY_REFERENCE
from .models import Arrangement
from .services import add_reference

MAX_GROUPS = 40
MASKS, IMAGES, TRUTH = "masks", "images", "truth"
TABLES = ("cases", "measurements", "ellipses")

Groups = dict[str, list[tuple[str, File]]]  # each file with its name in the reference


@transaction.atomic
def receive(actor: User, phase: Phase, file: StoredFile, reason: str = "") -> None:
    """Add a reference, and look at what could be made of it if it turns out not to be one."""
    reference = add_reference(actor, phase, file, reason)
    earlier = Arrangement.objects.filter(reference__phase=phase)
    answers = earlier.values_list("answers", flat=True).first() or {}
    # What the folders hold is remembered. The options start again from those in force.
    remembered = {key: answers[key] for key in ("roles", "raters") if key in answers}
    earlier.delete()
    arrangement = Arrangement.objects.create(reference=reference, file=file, actor=actor, answers=remembered)
    enqueue(SURVEY_REFERENCE, arrangement.pk)


def current_arrangement(phase: Phase) -> Arrangement | None:
    """That of the last upload. Scoring again adds a reference too, but with a file that the phase had."""
    arrangements = Arrangement.objects.select_related("file", "reference").defer("reference__described")
    arrangement = arrangements.filter(reference__phase=phase).first()
    if arrangement is None:
        return None
    known_files = phase.references.filter(pk__lte=arrangement.reference_id).values("file")
    if phase.references.exclude(file__in=known_files).exists():
        return None
    return arrangement


@transaction.atomic
def arrange(actor: User, arrangement: Arrangement, answers: dict[str, Any]) -> None:
    """`answers` has task.toml's `options`, the `roles` and `raters` of the groups, and a `reason`."""
    require_organizer(actor, arrangement.reference.phase.challenge)
    Arrangement.objects.filter(pk=arrangement.pk).update(
        actor=actor, answers=answers, state=Progress.WORKING, error=""
    )
    enqueue(ARRANGE_REFERENCE, arrangement.pk)


def _groups(files: Files) -> Groups:
    """The images by folder or, where each case has a folder, by their name in it."""
    from evaluation.formats.arrays import is_image  # which loads NumPy

    by_folder: Groups = defaultdict(list)
    by_name: Groups = defaultdict(list)
    for file in filter(is_image, files):
        path = PurePosixPath(file.name)
        by_folder[f"{path.parent}/"].append((path.name, file))
        case = path.parent.name
        if re.search(r"\d", case):
            name = path.parent.parent / "*" / path.name.replace(case, "*")
            by_name[str(name)].append((case + path.name.removeprefix(stem(path.name)), file))
        else:
            by_name[f"{path.parent}/"].append((path.name, file))
    return min(by_folder, by_name, key=len)  # there are more cases than raters


def _guess(group: str) -> dict[str, str]:
    """A role and a rater's name. The words nearest to the files decide."""
    parts = [name for part in group.split("/") if (name := stem(part).strip("*._- "))]
    role = ""
    for part in parts:
        if re.search("label|mask|seg|annot|rater|reader|expert|observer", part, re.IGNORECASE):
            role = MASKS
        elif re.search("imag|img|scan", part, re.IGNORECASE):
            role = IMAGES
    is_training = any(re.search("Tr$|[Tt]rain", part) for part in parts)
    return {"role": "" if is_training else role, "rater": parts[-1][:50] if parts else "reference"}


def _labels(files: Files) -> dict[str, int]:
    """From nnU-Net's dataset.json, whose older form has names and values swapped."""
    with suppress(Refused, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        (file,) = [file for file in files if base_name(file.name) == "dataset.json"]
        pairs = json.loads(file.read(limits.TABLE_BYTES))["labels"].items()
        labels = dict((b, int(a)) if a.isdigit() else (a, int(b)) for a, b in pairs)
        return {name: value for name, value in labels.items() if value}
    return {}


def _tables(files: Files) -> dict[str, File]:
    found = {name: files.table(name) for name in TABLES}
    return {name: file for name, file in found.items() if file}


def _first_channels(images: list[tuple[str, File]]) -> list[tuple[str, File]]:
    """Of nnU-Net's channels. Other images all stay."""
    first = [(name, file) for name, file in images if stem(name).endswith("_0000")]
    return first if len(first) > 1 else images


def _unusable(files: Files, groups: Groups) -> list[str]:
    """The names of the files that no answer puts into the reference."""
    usable = set(_tables(files).values())
    for found in groups.values():
        usable.update(file for _, file in found)
    return [*(file.name for file in files if file not in usable), *files.skipped]


def _describe_group(name: str, found: list[tuple[str, File]]) -> dict[str, Any]:
    return {
        "name": name,
        "count": len(found),
        "example": found[0][0],
        "has_channels": len(_first_channels(found)) < len(found),
        **_guess(name),
    }


def _survey(files: Files) -> dict[str, Any] | None:
    from evaluation.kinds.segmentation.options import METRICS, SegmentationOptions

    groups = _groups(files)
    if files.named("task", (".toml",)) or not 0 < len(groups) <= MAX_GROUPS:
        return None
    return {
        "groups": [_describe_group(name, found) for name, found in groups.items()],
        "tables": list(_tables(files)),
        "unusable": listing(_unusable(files, groups)),
        "labels": _labels(files),
        "metrics": [(key, metric.label) for key, metric in METRICS.items()],
        "default_metrics": SegmentationOptions().metrics,
    }


def _fail(job: Job, error: str) -> None:
    Arrangement.objects.filter(pk=job.target).update(state=Progress.FAILED, error=error)


def give_up(job: Job) -> None:
    _fail(job, f"The server failed while working on it. {job.error}")


@handler(SURVEY_REFERENCE, give_up=give_up)
def survey_reference(job: Job) -> None:
    waiting = Arrangement.objects.filter(pk=job.target, survey__isnull=True)
    if (arrangement := waiting.first()) is None:
        return
    survey = None
    if arrangement.reference.state in (Reference.State.CHECKING, Reference.State.REFUSED):
        with local_path(arrangement.file) as path, suppress(Refused):  # the reference's check tells why
            survey = _survey(open_files(path, arrangement.file.name))
    with finishing(job):
        if survey:
            waiting.update(survey=survey, state=Progress.DONE)
        else:
            waiting.delete()


def _places(files: Files, answers: dict[str, Any]) -> Iterator[tuple[str, File]]:
    drawn: Counter[str] = Counter()
    for group, found in _groups(files).items():
        folder = answers["roles"][group]
        if folder == MASKS:
            rater = answers["raters"][group]
            drawn[rater] += 1
            folder = f"{MASKS}/{rater}/{drawn[rater]}"
        if folder == IMAGES:
            found = _first_channels(found)
        if folder == TRUTH and len(found) == 1:  # a stack
            name, file = found[0]
            yield TRUTH + name.removeprefix(stem(name)), file
        elif folder:
            yield from ((f"{folder}/{name}", file) for name, file in found)
    for table in _tables(files).values():
        yield base_name(table.name), table


def _write(files: Files, answers: dict[str, Any], target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("task.toml", "w") as task:
            tomli_w.dump(answers["options"], task)
        for name, file in _places(files, answers):
            is_large = file.size > limits.GIB
            with (
                reading(file.name),
                file.opener() as source,
                archive.open(name, "w", force_zip64=is_large) as copy,
            ):
                shutil.copyfileobj(source, copy, BLOCK)


@handler(ARRANGE_REFERENCE, give_up=give_up)
def arrange_reference(job: Job) -> None:
    working = Arrangement.objects.filter(pk=job.target, state=Progress.WORKING)
    if (arrangement := working.first()) is None:
        return
    phase, answers = arrangement.reference.phase, arrangement.answers
    try:
        with local_path(arrangement.file) as path, scratch_folder() as folder:
            _write(open_files(path, arrangement.file.name), answers, folder / "reference.zip")
            file = store_path(folder / "reference.zip")
        with finishing(job):
            # Later answers have a job of their own, and a later upload has deleted this row.
            if working.filter(answers=answers).update(state=Progress.DONE):
                reference = add_reference(arrangement.actor, phase, file, answers["reason"])
                Arrangement.objects.filter(pk=arrangement.pk).update(reference=reference)
    except (Refused, Refusal) as refusal:
        with finishing(job):
            _fail(job, str(refusal))
