"""A reference's problems, for an organizer who answered a form and never saw the files made of it."""

import re
from collections.abc import Mapping

from ..problems import Problem
from .questions import Offer

TASK = "task.toml"


def in_form_words(problem: Problem, offer: Offer, sources: Mapping[str, str]) -> Problem:
    """It names the organizer's own files, and a question where a kind speaks of task.toml."""
    names = {f" in {TASK}": "", TASK: "the form", **sources}
    message = _renamed(problem.message, names)
    if TASK in str(problem):
        message += _pointer(problem, offer)
    file = "" if problem.file == TASK else sources.get(problem.file, problem.file)
    expected = _renamed(problem.expected, names)
    return Problem(message=message, file=file, expected=expected, found=problem.found)


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return re.sub("|".join(map(re.escape, names)), lambda match: names[match[0]], text)


def _pointer(problem: Problem, offer: Offer) -> str:
    words = re.findall(r"\w+", f"{problem.message} {problem.expected}")
    for question in offer.questions:
        if question.is_option and question.key in words:
            return f" See “{question.label}” on the form."
    return ""
