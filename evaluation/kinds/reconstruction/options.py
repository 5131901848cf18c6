"""The keys of task.toml for a reconstruction task."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ...evaluator import Options, check_metrics
from ...formats import limits
from ...metrics import images
from ...results import Metric

METRICS = {
    metric.key: metric
    for metric in (
        Metric(key="rmse", label="RMSE", higher_is_better=False),
        Metric(key="worst_roi_rmse", label="Worst ROI RMSE", higher_is_better=False, over_cases="max"),
        Metric(key="mae", label="MAE", higher_is_better=False),
        Metric(key="psnr", label="PSNR", unit="dB", higher_is_better=True),
        Metric(key="ssim", label="SSIM", higher_is_better=True),
    )
}
SMALLEST_RANGE = 1 / limits.PIXEL_VALUE


class ReconstructionOptions(Options):
    metrics: list[str] = list(images.DEFAULT_METRICS)
    roi: Annotated[int, Field(ge=1, strict=True)] = 25
    roi_truth_above: float | None = None
    data_range: Annotated[float, Field(ge=SMALLEST_RANGE, le=limits.PIXEL_VALUE)] | None = None
    display_window: tuple[float, float] | None = None
    unit: Annotated[str, Field(max_length=20)] = ""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_metrics(self.metrics, self.metric_names, METRICS)
        if self.display_window and self.display_window[0] >= self.display_window[1]:
            raise ValueError("display_window must be [low, high].")
        return self
