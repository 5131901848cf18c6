"""ROC, precision-recall and calibration curves, and confusion matrices."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...reducers import Columns
from ...reducers.curves import Curves
from ...report.plotting import COLORS, INK, Plotted, label, squares, thinned_curve
from .observations import CALL, LABEL, score_column, truth_of
from .options import ClassificationOptions
from .presenting import BINS, MOST_PANELS

MOST_COUNTS = 16  # classes of a matrix whose cells have room for their number
MOST_NAMES = 40  # classes of a matrix whose axes have room for their names
TICKS = [0, 0.25, 0.5, 0.75, 1]

Points = tuple[np.ndarray, np.ndarray]


def _corners(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false and the true positives at each corner of the ROC curve, from (0, 0) to all cases."""
    curve = Curves(scores, truth)(np.ones((1, len(truth)), np.uint8))
    false = np.column_stack([curve.false_before[0], curve.false[0]]).ravel()
    true = np.column_stack([(curve.true - curve.hits)[0], curve.true[0]]).ravel()
    return np.r_[0, false, curve.negatives], np.r_[0, true, curve.positives]


def roc_points(scores: np.ndarray, truth: np.ndarray) -> Points:
    false, true = _corners(scores, truth)
    return false / false[-1], true / true[-1]


def precision_recall_points(scores: np.ndarray, truth: np.ndarray) -> Points:
    """The steps whose area is the average precision."""
    false, true = _corners(scores, truth)
    precision = true[2:-1:2] / (true + false)[2:-1:2]
    return true[1:-1] / true[-1], precision.repeat(2)


def calibration_points(scores: np.ndarray, truth: np.ndarray) -> Points:
    """Cases with the same score are in the same group."""
    if scores.min() < 0 or scores.max() > 1:
        return np.array([]), np.array([])
    edges = np.quantile(scores, np.linspace(0, 1, BINS + 1))[1:-1]
    _, group, sizes = np.unique(np.searchsorted(edges, scores), return_inverse=True, return_counts=True)
    return np.bincount(group, scores) / sizes, np.bincount(group, truth) / sizes


@dataclass
class CurvePlot:
    points: Callable[[np.ndarray, np.ndarray], Points]
    x_title: str
    y_title: str
    marker: str = ""
    is_chance_level: bool = False  # or else the dotted line is the diagonal


CURVE_PLOTS = {
    "roc": CurvePlot(roc_points, "1 − specificity", "Sensitivity"),
    "precision-recall": CurvePlot(precision_recall_points, "Recall", "Precision", is_chance_level=True),
    "calibration": CurvePlot(calibration_points, "Mean score", "Share of positive cases", marker="o"),
}


def draw(name: str, options: ClassificationOptions, entries: Sequence[Plotted]) -> Figure:
    if name == "confusion":
        return _confusion_matrices(options, entries)
    return _curves(CURVE_PLOTS[name], options, entries)


def _curves(plot: CurvePlot, options: ClassificationOptions, entries: Sequence[Plotted]) -> Figure:
    """A panel for each class, with a line for each entry."""
    classes = options.scored_classes[:MOST_PANELS]
    figure, panels = squares(len(classes), math.ceil(math.sqrt(len(classes))))
    for index, (entry, color) in enumerate(zip(entries, COLORS, strict=False)):
        columns = entry.columns()
        for name, axes in zip(classes, panels, strict=True):
            truth = truth_of(columns, options, name)
            counted = ~np.isnan(truth)
            truth = truth[counted]
            if len(np.unique(truth)) < 2:
                continue
            if index == 0:
                chance = [truth.mean()] * 2 if plot.is_chance_level else [0, 1]
                axes.plot([0, 1], chance, ":", color="#8c8c8c", linewidth=0.8)
            x, y = thinned_curve(*plot.points(columns[score_column(name)][counted], truth), most=300)
            in_front = 10 - index  # the leader's line lies on top
            axes.plot(x, y, color=color, linewidth=1.1, marker=plot.marker, markersize=3, zorder=in_front)

    for name, axes in zip(classes, panels, strict=True):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=plot.x_title, ylabel=plot.y_title)
        axes.set(xticks=TICKS, yticks=TICKS)
        if len(classes) > 1:
            axes.set_title(label(name))
    if len(entries) > 1:
        _add_legend(figure, entries, is_beside=len(classes) == 1)
    return figure


def _add_legend(figure: Figure, entries: Sequence[Plotted], is_beside: bool) -> None:
    lines = [Line2D([], [], color=color) for color in COLORS[: len(entries)]]
    names = [label(entry.name, 30) for entry in entries]
    if is_beside:
        figure.set_figwidth(figure.get_figwidth() + 2)
        figure.legend(lines, names, loc="outside right center")
    else:
        figure.set_figheight(figure.get_figheight() + 0.5)
        figure.legend(lines, names, loc="outside lower center", ncols=3)


def confusion_counts(columns: Columns, options: ClassificationOptions) -> np.ndarray:
    """(true class, called class). If some case got no call, a last column holds those."""
    size = len(options.classes)
    counted = ~np.isnan(columns[LABEL])
    cells = (columns[LABEL] * (size + 1) + columns[CALL])[counted].astype(int)
    counts = np.bincount(cells, minlength=size * (size + 1)).reshape(size, size + 1)
    return counts if counts[:, -1].any() else counts[:, :-1]


def _confusion_matrices(options: ClassificationOptions, entries: Sequence[Plotted]) -> Figure:
    is_small = len(options.classes) <= 4 and len(entries) != 4
    figure, panels = squares(len(entries), 3 if is_small else 2)
    for entry, axes in zip(entries, panels, strict=True):
        _draw_matrix(axes, confusion_counts(entry.columns(), options), options.classes)
        if len(entries) > 1:
            axes.set_title(label(entry.name, 28))
    return figure


def _draw_matrix(axes: Axes, counts: np.ndarray, classes: list[str]) -> None:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest", aspect="auto")
    axes.set(xlabel="Called", ylabel="True")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=7 if len(classes) <= MOST_COUNTS else 4)
    if len(classes) <= MOST_NAMES:
        names = [label(name, 18) for name in classes]
        calls = [*names, "no call"][: counts.shape[1]]
        axes.set_yticks(range(len(names)), names)
        axes.set_xticks(range(len(calls)), calls)
        if max(map(len, calls)) * len(calls) > 28:  # too long to stand side by side
            for tick in axes.get_xticklabels():
                tick.set(rotation=40, ha="right", rotation_mode="anchor")
    if len(classes) <= MOST_COUNTS:
        size = 7.5 if len(classes) <= 8 else 4.5
        for (row, column), count in np.ndenumerate(counts):
            color = "white" if shares[row, column] > 0.55 else INK
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=color, fontsize=size)
