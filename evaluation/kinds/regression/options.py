"""The keys of task.toml for a regression task."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ...evaluator import Name, Options, check_metrics
from ...formats.names import fold
from ...results import Metric

METRICS = {
    "mae": Metric(key="mae", label="MAE", higher_is_better=False),
    "rmse": Metric(key="rmse", label="RMSE", higher_is_better=False, over_cases="set"),
    "pearson": Metric(key="pearson", label="Pearson's r", higher_is_better=True, over_cases="set"),
    "spearman": Metric(key="spearman", label="Spearman's ρ", higher_is_better=True, over_cases="set"),
}
ERRORS = ("mae", "rmse")  # these have the quantity's unit
CORRELATIONS = ("pearson", "spearman")
LONGEST_UNIT = 20


class RegressionOptions(Options):
    metrics: list[str] = list(METRICS)
    # What these two leave unsaid is taken from the header of truth.csv. A format has them complete.
    quantities: list[Name] = []
    units: dict[Name, Annotated[str, Field(max_length=LONGEST_UNIT)]] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_metrics(self.metrics, self.metric_names, METRICS)
        if len({fold(name) for name in self.quantities}) < len(self.quantities):
            raise ValueError("A quantity is listed twice.")
        return self

    def unit_of(self, quantity: str) -> str:
        return self.units.get(quantity, "")

    @property
    def shared_unit(self) -> str:
        """Empty unless all quantities are known to have the same."""
        units = {self.unit_of(quantity) for quantity in self.quantities}
        return units.pop() if len(units) == 1 else ""

    @property
    def has_one_scale(self) -> bool:
        """Whether a mean of the quantities' errors means anything."""
        return len(self.quantities) == 1 or bool(self.shared_unit)

    @property
    def has_correlations(self) -> bool:
        return any(key in CORRELATIONS for key in self.metrics)

    @property
    def lead_metric(self) -> str:
        return "mae" if "mae" in self.metrics else self.metrics[0]
