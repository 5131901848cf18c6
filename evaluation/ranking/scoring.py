"""What a ranking needs to know of a reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..kinds import evaluator_class
from ..reducers import Reducer
from ..results import Description, Metric
from . import samples


@dataclass
class Scoring:
    kind: str
    options: Mapping[str, Any]
    metrics: Sequence[Metric]
    cases: Sequence[str]
    patients: Sequence[int] = ()  # as in `Description`
    classes: Sequence[int] = ()
    # Set where the public gets no per-case values. It replaces the rule's seed, and scores are rounded.
    secret_seed: str = ""
    _resamples: dict[int, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, description: Description, secret_seed: str = "") -> Self:
        format = description.format
        return cls(
            format.kind,
            format.options,
            description.metrics,
            format.cases,
            description.patients,
            description.classes,
            secret_seed,
        )

    @cached_property
    def reducers(self) -> Mapping[str, Reducer]:
        """Only metrics of the whole set have one, so the others rank without their evaluator installed."""
        evaluator = evaluator_class(self.kind)
        return evaluator.reducers(evaluator.Options.model_validate(self.options))

    def resamples(self, seed: int) -> np.ndarray:
        if seed not in self._resamples:
            self._resamples[seed] = samples.resamples(*self._units(), self.secret_seed or str(seed))
        return self._resamples[seed]

    def _units(self) -> tuple[list[int], list[int]]:
        """Each case's unit of resampling, and each unit's class.

        Units are numbered by their first case's name, so the order in which cases are stored plays no part.
        A patient with cases of several classes is of the class that this mixture forms.
        """
        patients = self.patients or range(len(self.cases))
        classes = self.classes or [0] * len(self.cases)
        classes_of: dict[int, set[int]] = {}
        for case in sorted(range(len(self.cases)), key=self.cases.__getitem__):
            classes_of.setdefault(patients[case], set()).add(classes[case])
        unit_of = {patient: unit for unit, patient in enumerate(classes_of)}
        mixtures: dict[frozenset[int], int] = {}
        unit_classes = [mixtures.setdefault(frozenset(own), len(mixtures)) for own in classes_of.values()]
        return [unit_of[patient] for patient in patients], unit_classes
