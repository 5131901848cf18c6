"""The four tasks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import anatomy
from .probe import Scene
from .shapes import Shape


@dataclass(frozen=True)
class Task:
    view: Callable[[np.random.Generator, int], tuple[Scene, Shape]]
    measurements: tuple[str, ...]
    weeks: tuple[int, ...] = (21, 28, 33)
    raters: int = 2


TASKS = {
    "head": Task(anatomy.head, ("BPD", "OFD", "HC"), raters=3),
    "femur": Task(anatomy.femur, ("FL",)),
    "abdomen": Task(anatomy.abdomen, ("APAD", "TAD", "AC")),
    "whole-fetus": Task(anatomy.whole_fetus, ("CRL",), weeks=(13,)),
}
