"""A reference's problems, for an organizer who answered a form and never saw the files made of it."""

import re
from collections.abc import Mapping

from ..problems import Problem
from .questions import Offer

TASK = "task.toml"


def in_form_words(problem: Problem, offer: Offer, sources: Mapping[str, str]) -> Problem:
    """It names the organizer's own files, and a question where a kind speaks of task.toml."""
    message = problem.message
    for made, own in sources.items():
        message = message.replace(made, own)
    file = sources.get(problem.file, problem.file)
    if TASK in str(problem):
        message = message.replace(f" in {TASK}", "").replace(TASK, "the form")
        message += _pointer(problem, offer)
        file = "" if file == TASK else file
    expected = problem.expected.replace(f" in {TASK}", "").replace(TASK, "the form")
    return problem.model_copy(update={"message": message, "file": file, "expected": expected})


def _pointer(problem: Problem, offer: Offer) -> str:
    words = re.findall(r"\w+", f"{problem.message} {problem.expected}")
    for question in offer.questions:
        if question.is_option and question.key in words:
            return f" See “{question.label}” on the form."
    return ""
