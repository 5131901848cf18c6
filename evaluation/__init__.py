"""Files in, numbers out. Never imports Django, so a team can score at home.

The names below load on first use, so that a process which only reads results never loads NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .evaluator import Evaluator, Options
    from .kinds import check, open_reference, read_format, write_example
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
    "Evaluator": "evaluator",
    "Options": "evaluator",
    "Problem": "problems",
    "Refused": "problems",
    "check": "kinds",
    "identifying_headers": "search.steps",
    "open_reference": "kinds",
    "read_format": "kinds",
    "write_example": "kinds",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
