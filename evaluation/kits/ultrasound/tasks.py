"""The four tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kinds import read_task
from . import anatomy
from .probe import Scene
from .shapes import Shape


@dataclass(frozen=True)
class Task:
    view: Callable[[np.random.Generator, int], tuple[Scene, Shape]]
    protocol: str
    weeks: tuple[int, ...] = (21, 28, 33)
    raters: int = 2

    @cached_property
    def measurements(self) -> tuple[str, ...]:
        _, options, _ = read_task({"kind": "segmentation", "protocol": self.protocol})
        return tuple(options.model_dump()["measurements"])


TASKS = {
    "head": Task(anatomy.head, "isbi-fetal-head", raters=3),
    "femur": Task(anatomy.femur, "isbi-fetal-femur"),
    "abdomen": Task(anatomy.abdomen, "isbi-fetal-abdomen"),
    "whole-fetus": Task(anatomy.whole_fetus, "isbi-whole-fetus", weeks=(13,)),
}
