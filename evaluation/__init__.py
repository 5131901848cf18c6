"""Files in, numbers out. Never imports Django, so a team can score at home.

The names below load on first use, so that a process which only reads results never loads NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .evaluators import check, open_reference, read_format, write_example
    from .evaluators.base import Evaluator, Options
    from .problems import BrokenReference, Problem, Refused
    from .search.steps import identifying_headers

__all__ = [
    "BrokenReference",
    "Evaluator",
    "Options",
    "Problem",
    "Refused",
    "check",
    "identifying_headers",
    "open_reference",
    "read_format",
    "write_example",
]

_MODULES = {
    "BrokenReference": "problems",
    "Evaluator": "evaluators.base",
    "Options": "evaluators.base",
    "Problem": "problems",
    "Refused": "problems",
    "check": "evaluators",
    "identifying_headers": "search.steps",
    "open_reference": "evaluators",
    "read_format": "evaluators",
    "write_example": "evaluators",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
