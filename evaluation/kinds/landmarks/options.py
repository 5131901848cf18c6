"""The keys of task.toml for a landmarks task."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from ...evaluator import Name, Options, check_metrics
from ...formats import limits
from ...formats.names import fold
from ...problems import listing
from ...results import Metric

METRICS = {
    "mre": Metric(key="mre", label="MRE", unit="mm", higher_is_better=False),
    "sdr": Metric(key="sdr", label="SDR", unit="%", higher_is_better=True),
    "abs_error": Metric(key="abs_error", label="Length error", unit="mm", higher_is_better=False),
}
MOST_LANDMARKS = 200


def name_key(name: str) -> str:
    """What two spellings of one landmark share. A spreadsheet may put an apostrophe first.

    >>> name_key("Upper lip") == name_key("upper_lip")
    True
    """
    return re.sub(r"[\s_-]+", " ", fold(name).strip().lstrip("'"))


class LandmarksOptions(Options):
    metrics: list[str] = ["mre", "sdr"]  # abs_error comes with `distances`
    # If empty, they are taken from truth.csv. A format always has them.
    landmarks: Annotated[list[Name], Field(max_length=MOST_LANDMARKS)] = []
    sdr_mm: Annotated[float, Field(gt=0, le=limits.LENGTH_MM)] = 2.0
    distances: Annotated[dict[Name, tuple[Name, Name]], Field(max_length=50)] = {}  # name -> its two ends
    unordered: list[Name] = []  # the distances whose ends may come in either order

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_metrics(self.metrics, self.metric_names, METRICS)
        if "abs_error" in self.metrics and not self.distances:
            raise ValueError("The metric abs_error needs the option distances.")
        if len(set(map(name_key, self.landmarks))) < len(self.landmarks):
            raise ValueError("A landmark is listed twice.")
        for name, (first, second) in self.distances.items():
            if name_key(first) == name_key(second):
                raise ValueError(f"The distance {listing([name])} needs two different landmarks.")
        self._check_unordered()
        return self

    def _check_unordered(self) -> None:
        ends = [name_key(end) for pair in self.distances.values() for end in pair]
        for name in self.unordered:
            if name not in self.distances:
                raise ValueError(f"unordered names {listing([name])}, which is not among the distances.")
            if any(ends.count(name_key(end)) > 1 for end in self.distances[name]):
                raise ValueError(
                    f"{listing([name])} shares an end with another distance, so its order matters."
                )

    @property
    def scored(self) -> list[str]:
        """The keys of the metrics."""
        if self.distances and "abs_error" not in self.metrics:
            return [*self.metrics, "abs_error"]
        return self.metrics

    def ends_of(self, distance: str) -> tuple[int, int]:
        """Their places in `landmarks`."""
        keys = [name_key(name) for name in self.landmarks]
        first, second = self.distances[distance]
        return keys.index(name_key(first)), keys.index(name_key(second))
