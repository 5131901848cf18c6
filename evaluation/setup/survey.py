"""Asking every kind what it could make of an upload, and writing the reference of the chosen one."""

import logging
import shutil
import zipfile
from pathlib import Path
from typing import Any

import tomli_w

from ..formats import limits
from ..formats.archives import Files, names_of
from ..formats.files import File, reading
from ..kinds import evaluator_class, kind_names, read_task
from ..problems import Problem, Refused, listing, refusal
from ..protocols import protocols_in
from .base import Draft
from .questions import Answers, Offer, Survey

MAX_UNREADABLE = 3

logger = logging.getLogger(__name__)


def survey(files: Files) -> Survey:
    """Raises `Refused` if no kind can make anything of the files."""
    offers = []
    problems: list[Problem] = []
    for kind in kind_names():
        try:
            offers.append(offer_of(kind, files))
        except Refused as refused:
            problems += refused.problems
        except Exception:  # one faulty plug-in must not take the form from every other kind
            logger.exception("The kind %s failed while it looked at an upload.", kind)
    best_first = sorted(filter(None, offers), key=lambda offer: -offer.fit)
    problems = list(dict.fromkeys(problems))
    if best_first:
        return Survey(offers=best_first, unreadable=[str(problem) for problem in problems[:MAX_UNREADABLE]])
    if problems:
        raise Refused(*problems)
    raise refusal(
        "It holds nothing to score against.",
        expected="masks, images, or a CSV or xlsx table with two columns or more and a row for each case",
        found=names_of(files),
    )


def offer_of(kind: str, files: Files) -> Offer | None:
    evaluator = evaluator_class(kind)
    if evaluator.Setup is None:
        return None
    setup = evaluator.Setup(files)
    questions = setup.questions()
    if not questions:
        return None
    usable = set(setup.usable_files())
    unusable = [file.name for file in files if file not in usable]
    return Offer(
        kind=kind,
        title=setup.title,
        summary=setup.summary,
        fit=setup.fit(),
        questions=questions,
        protocols=protocols_in(evaluator.protocols),
        decided_options=list(setup.decided_options),
        left_out=listing([*unusable, *files.skipped]),
    )


def write_reference(files: Files, task: dict[str, Any], answers: Answers, target: Path) -> Draft:
    """Write a zip. `task` has the keys of its task.toml, but for those that the kind works out."""
    evaluator = evaluator_class(task["kind"])
    if evaluator.Setup is None:
        raise refusal(f"The kind {task['kind']} cannot be set up from answers.")
    given = {key: answer for key, answer in answers.items() if answer is not None}
    draft = evaluator.Setup(files).draft(given)
    task = task | draft.options
    read_task(task)  # so that a wrong option is refused before any file is copied
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        _add(archive, "task.toml", tomli_w.dumps(task).encode())
        for name, content in draft.files:
            _add(archive, name, content)
    return draft


def _add(archive: zipfile.ZipFile, name: str, content: File | bytes) -> None:
    is_large = isinstance(content, File) and content.size > limits.GIB
    with archive.open(name, "w", force_zip64=is_large) as copy:
        if isinstance(content, bytes):
            copy.write(content)
            return
        with reading(content.name), content.opener() as source:
            shutil.copyfileobj(source, copy, limits.MIB)
