"""The scatter plot and the Bland-Altman plot of one quantity, with a panel for each entry."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...report import plotting
from ...report.plotting import Plotted, label
from .options import RegressionOptions
from .presenting import SCATTER


def draw(name: str, options: RegressionOptions, entries: Sequence[Plotted]) -> Figure:
    plot, _, number = name.rpartition("-")
    quantity = options.quantities[int(number) - 1]
    unit = options.unit_of(quantity)
    in_unit = f" ({label(unit)})" if unit else ""
    figure, panels = plotting.squares(len(entries))
    for axes, entry in zip(panels, entries, strict=True):
        columns = entry.columns()
        truth = columns[f"truth:{quantity}"]
        prediction = columns[f"prediction:{quantity}"]
        known = ~np.isnan(truth)
        if plot == SCATTER:
            _scatter(axes, truth[known], prediction[known])
        else:
            plotting.draw_agreement(axes, truth[known], prediction[known])
        axes.set_title(label(entry.name, 28))
    if plot == SCATTER:
        figure.supxlabel(f"Reference{in_unit}")
        figure.supylabel(f"Prediction{in_unit}")
    else:
        figure.supxlabel(f"Mean of reference and prediction{in_unit}")
        figure.supylabel(f"Reference − prediction{in_unit}")
    return figure


def _scatter(axes: Axes, truth: np.ndarray, prediction: np.ndarray) -> None:
    """The line spans both sets of values, which gives the two axes one range."""
    ends = [min(truth.min(), prediction.min()), max(truth.max(), prediction.max())]
    axes.plot(ends, ends, color=plotting.RED, linewidth=0.8)
    plotting.dots(axes, truth, prediction)
