"""A worker opens each reference once, not for every submission."""

from collections import OrderedDict
from contextlib import ExitStack
from typing import TYPE_CHECKING

import evaluation

from ..challenges.models import Reference
from ..files.services import local_path

if TYPE_CHECKING:
    from evaluation import Evaluator

KEPT = 12
_open: OrderedDict[str, tuple["Evaluator", ExitStack]] = OrderedDict()


def evaluator_for(reference: Reference) -> "Evaluator":
    key = reference.file.key
    if key not in _open:
        with ExitStack() as stack:
            evaluator = evaluation.open_reference(stack.enter_context(local_path(reference.file)))
            _open[key] = evaluator, stack.pop_all()  # it reads cases from the file as it needs them
        if len(_open) > KEPT:
            _open.popitem(last=False)[1][1].close()
    _open.move_to_end(key)
    return _open[key][0]
