"""The keys of task.toml for a segmentation task."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...evaluator import Name, Options, check_metrics
from ...metrics.biometry import LENGTHS, OF_ELLIPSES, can_measure
from ...metrics.masks import DEFAULT_METRICS, DISTANCES
from ...problems import listing
from ...results import Metric

METRICS = {
    key: Metric(
        key=key, label=label, unit="mm" if key in DISTANCES else "%", higher_is_better=key not in DISTANCES
    )
    for key, label in {
        "jaccard": "Jaccard",
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "dice": "Dice",
        "msd": "MSD",
        "asd": "ASD",
        "rmsd": "RMSD",
        "hd95": "HD95",
        "nsd": "Surface Dice",
    }.items()
}


def false_alarm_metrics(axes: int) -> list[Metric]:
    """What `empty = "skip"` scores in the regions that no rater drew."""
    size, unit = ("volume", "mm³") if axes == 3 else ("area", "mm²")
    return [
        Metric(key="false_alarm_rate", label="False alarm rate", unit="%", higher_is_better=False),
        Metric(key="false_alarm_volume", label=f"False alarm {size}", unit=unit, higher_is_better=False),
    ]


class SegmentationOptions(Options):
    metrics: list[str] = list(DEFAULT_METRICS)
    nsd_tolerance_mm: Annotated[float, Field(ge=0)] | None = None
    labels: Annotated[dict[Name, Annotated[int, Field(ge=1, le=65535)]], Field(max_length=255)] = {}
    # How a region that no rater drew is scored. Unset, it is left out of the format, which 0.1.0 then reads.
    empty: Literal["perfect", "skip"] | None = Field(None, exclude_if=lambda value: value is None)
    outlines: bool | None = None  # unset, only fine elliptical lines are taken for outlines
    measurements: Annotated[list[Name], Field(max_length=50)] = []
    measurements_from: Literal["table", "masks"] = "table"
    circumference: Literal["diameters", "perimeter"] = "diameters"

    @field_validator("labels", mode="before")
    @classmethod
    def _name_labels(cls, labels: Any) -> Any:
        return {str(value): value for value in labels} if isinstance(labels, list) else labels

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_metrics(self.metrics, self.metric_names, METRICS)
        if ("nsd" in self.metrics) != (self.nsd_tolerance_mm is not None):
            raise ValueError("The metric nsd and the option nsd_tolerance_mm go together.")
        if len(set(self.labels.values())) < len(self.labels):
            raise ValueError("Two labels have the same value.")
        if len({name.casefold() for name in self.measurements}) < len(self.measurements):
            raise ValueError("A measurement is listed twice.")
        if self.measurements_from == "masks" and not self.derivable:
            known = listing(OF_ELLIPSES + LENGTHS)
            raise ValueError(f"Only {known} can be measured on masks, and only in a task without labels.")
        return self

    @property
    def derivable(self) -> bool:
        """Whether a mask or an ellipse gives all of the measurements."""
        return not self.labels and all(map(can_measure, self.measurements))

    @property
    def expects_solid_masks(self) -> bool:
        """Among several labels a thin ring is anatomy, such as a wall around its cavity."""
        return not self.labels if self.outlines is None else self.outlines

    @property
    def true_perimeter(self) -> bool:
        return self.circumference == "perimeter"
