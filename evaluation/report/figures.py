"""Charts. Each function returns a Figure, and `render` gives its bytes: the same bytes every time."""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal

import matplotlib.style
import numpy as np
from anyascii import anyascii
from matplotlib import dates, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from evaluation.ranking.records import RESAMPLES, Row
from evaluation.ranking.wording import heading
from evaluation.results import Metric, Summary

from .names import in_order, words

WIDTH = 7.0  # inches: the text width of a two-column journal
INK, BLUE, PALE, GRAY, RED = "#1c2430", "#0072b2", "#d4e6f2", "#e6e9ee", "#d55e00"
COLORS = [BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK, "#8c8c8c"]  # Okabe and Ito
MARKERS = "osD^vP<X"
MOST_DOTS = 300
STYLE = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Helvetica", "Arial"],
    "text.parse_math": False,  # a team's name may hold dollar signs
    "text.color": INK,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.labelsize": 8,
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "grid.color": GRAY,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "challenge-platform",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_style_lock = threading.RLock()


@contextmanager
def _styled() -> Iterator[None]:
    # Matplotlib's settings are global, and a web server draws in several threads.
    with _style_lock, matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@_styled()
def render(figure: Figure, format: Literal["svg", "pdf", "png"] = "svg") -> bytes:
    if figure.get_layout_engine():  # lay out once: each further pass costs time and moves things a little
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format, dpi=200, metadata=NO_DATE[format])
    return buffer.getvalue()


@_styled()
def distributions(metric: Metric, values: Mapping[str, Any]) -> Figure:
    """A box plot for each name, with its cases as dots."""
    figure, axes = _rows(list(values))
    for y, own in enumerate(values.values()):
        if len(own):
            low, lower, median, upper, high = np.percentile(own, [0, 25, 50, 75, 100])
            axes.barh(y, upper - lower, 0.64, lower, color=PALE, edgecolor=BLUE, linewidth=0.6)
            axes.plot([low, high], [y, y], color=BLUE, linewidth=0.5, zorder=0.9)
            axes.plot([median, median], [y - 0.32, y + 0.32], color=INK, linewidth=1.4, zorder=3)
            own = _thinned(own)
            dot = 5.5 if len(own) <= 30 else 4
            spread = np.arange(len(own)) * 0.618034 % 1 - 0.5  # even, and the same each time
            axes.plot(own, y + spread / 2, ".", color=BLUE, markersize=dot, markeredgewidth=0, alpha=0.6)
    axes.use_sticky_edges = False
    axes.set_xlabel(
        _label(heading(metric), 80) + f", {'higher' if metric.higher_is_better else 'lower'} is better"
    )
    _scale(axes, "x", metric, [value for own in values.values() for value in _thinned(own)])
    return figure


@_styled()
def strata(
    metrics: Sequence[Metric], column: str, summaries: Mapping[str, Mapping[str, Mapping[str, Summary]]]
) -> Figure:
    """Mean and SD by stratum, a panel for each metric. `summaries` is name -> `Result.strata[column]`."""
    levels = in_order({level for own in summaries.values() for level in own})
    across = 3 if len(metrics) > 4 and len(levels) <= 4 else 2
    figure, panels = _grid(len(metrics), across, height=1.8, extra=0.3 + 0.2 * math.ceil(len(summaries) / 3))
    handles = {}
    for axes, metric in zip(panels, metrics, strict=True):
        means = []
        for k, (name, own) in enumerate(summaries.items()):
            cells = [own.get(level, {}).get(metric.key) for level in levels]
            mean, sd = np.array([(c.mean, c.sd) if c else (None, None) for c in cells], dtype=float).T
            x = np.arange(len(levels)) + (k - (len(summaries) - 1) / 2) * min(0.12, 0.7 / len(summaries))
            look: dict = {
                "color": COLORS[k % len(COLORS)],
                "marker": MARKERS[k % len(MARKERS)],
                "markersize": 3.5,
            }
            handles[name] = axes.errorbar(x, mean, sd, linestyle="none", elinewidth=0.8, **look)[0]
            means += mean[np.isfinite(mean)].tolist()
        crowded = sum(len(level) + 1 for level in levels) > 72 / across
        turned: dict = {"rotation": 35, "ha": "right"} if crowded else {}
        axes.set_xticks(range(len(levels)), [_label(level, 16) for level in levels], **turned)
        axes.set(xlim=(-0.5, len(levels) - 0.5), ylabel=_label(heading(metric), 28))
        axes.grid(axis="y")
        _scale(axes, "y", metric, means)
    for axes in panels[-across:]:
        axes.set_xlabel(_label(words(column).capitalize()))
    if len(summaries) > 1:
        figure.legend(handles.values(), map(_label, handles), loc="outside upper center", ncols=3)
    return figure


@_styled()
def bland_altman(
    panels: Mapping[str, tuple[Mapping[str, float], Mapping[str, float]]], unit: str = "mm"
) -> Figure:
    """A panel for each title -> (the experts' values, the method's), by case. It reveals the former."""
    figure, grid = _grid(
        len(panels), columns=3 if len(panels) != 4 else 2, height=1.8, extra=0.4, sharex=True
    )
    for axes, (title, (expert, method)) in zip(grid, panels.items(), strict=True):
        pairs = np.array([(expert[case], method[case]) for case in sorted(method) if case in expert])
        first, second = pairs.reshape(-1, 2).T
        differences = first - second
        axes.axhline(0, color="#b5bcc7", linewidth=0.6)
        axes.plot(
            (first + second) / 2, differences, ".", color=BLUE, markersize=6.5, markeredgewidth=0, alpha=0.7
        )
        if len(differences) > 1:
            bias, reach = differences.mean(), 1.96 * differences.std(ddof=1)
            axes.axhline(bias, color=RED, linewidth=1)
            for limit in bias - reach, bias + reach:
                axes.axhline(limit, color=RED, linewidth=0.8, linestyle="--")
        axes.set_title(_label(title, 28))
        axes.tick_params(labelbottom=True)
        axes.margins(y=0.1)
    figure.supxlabel(f"Mean of expert and method ({unit})")
    figure.supylabel(f"Expert − method ({unit})")
    return figure


@_styled()
def stability(names: Sequence[str], rows: Sequence[Row]) -> Figure:
    """For ranked rows with uncertainty: how often each took each rank, its interval, and its rank."""
    figure, axes = _rows(names)
    last = max(rank for row in rows for rank, _ in row.frequencies)
    largest = 14**2  # square points: a disk for all resamples fills its row
    for y, row in enumerate(rows):
        ranks, counts = np.array(row.frequencies).T
        axes.scatter(
            ranks, [y] * len(ranks), largest * counts / RESAMPLES, color=BLUE, alpha=0.55, linewidths=0
        )
        axes.plot(row.interval or (), [y, y], color=INK, linewidth=0.7)
    axes.plot([row.rank or 0 for row in rows], range(len(rows)), "x", color=INK, markersize=4)
    axes.set(xlabel="Rank", xlim=(max(0.5 - last / 80, 0.05), max(last, len(rows)) + 0.5))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(15, integer=True, steps=[1, 2, 5], min_n_ticks=1))
    return figure


@_styled()
def significance(names: Sequence[str], lines: Sequence[str]) -> Figure:
    """The first `len(names)` rows and columns of one map of `Uncertainty.significance`."""
    size = len(names)
    cells = np.array([[int(cell) for cell in line[:size]] for line in lines[:size]], dtype=float)
    np.fill_diagonal(cells, np.nan)
    room = 0.3 + 0.066 * max(len(_label(name)) for name in names)
    figure = Figure(figsize=(WIDTH, min(4.6, 0.32 * size) + 0.72 * room + 0.2), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(
        cells, cmap=ListedColormap([GRAY, BLUE]), vmin=0, vmax=1, edgecolor="white", linewidth=0.8
    )
    centers, labels = np.arange(size) + 0.5, [_label(name) for name in names]
    axes.set_xticks(centers, labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(centers, labels)
    axes.set(aspect="equal", ylim=(size, 0))
    axes.tick_params(length=0, labelsize=8 if size < 20 else 7)
    axes.spines[:].set_visible(False)
    return figure


@_styled()
def progress(metric: Metric, scores: Sequence[tuple[datetime, float]]) -> Figure:
    """A team's scores over time, and the best so far. It needs at least one score."""
    figure = Figure(figsize=(WIDTH, 2.4), layout="constrained")
    axes = figure.subplots()
    ordered = sorted(scores)
    times, values = dates.date2num([time for time, _ in ordered]), [value for _, value in ordered]
    best = (np.maximum if metric.higher_is_better else np.minimum).accumulate(values)
    axes.step(times, best, where="post", color=RED, linewidth=1, label="Best so far")
    axes.plot(times, values, "o", color=BLUE, markersize=4, label="Entry")
    margin = max((times[-1] - times[0]) / 20, 1 / 48)
    locator = dates.AutoDateLocator(UTC, minticks=3, maxticks=8)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M"]
    offsets = ["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y"]
    formatter = dates.ConciseDateFormatter(
        locator, UTC, formats, offsets, ["%Y", "%b", *["%d %b"] * 2, *formats[4:]]
    )
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    axes.set(xlim=(times[0] - margin, times[-1] + margin), xlabel="UTC", ylabel=_label(heading(metric)))
    axes.grid(axis="y")
    _scale(axes, "y", metric, values)
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _thinned(values: Sequence[float]) -> Sequence[float]:
    """No more dots than a row can show: evenly spaced quantiles, with both extremes."""
    if len(values) <= MOST_DOTS:
        return values
    return np.quantile(values, np.linspace(0, 1, MOST_DOTS), method="nearest").tolist()


def _rows(names: Sequence[str]) -> tuple[Figure, Axes]:
    figure = Figure(
        figsize=(WIDTH, 0.65 + len(names) * (0.3 if len(names) < 12 else 0.22)), layout="constrained"
    )
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [_label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure, axes


def _grid(count: int, columns: int, height: float, extra: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, rows * height * (1.3 if rows == 1 else 1) + extra), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]


def _scale(axes: Axes, direction: Literal["x", "y"], metric: Metric, values: Sequence[float]) -> None:
    """Errors that span orders of magnitude, as CT results do, get a logarithmic axis."""
    axis: Axis = getattr(axes, f"{direction}axis")
    if values and not metric.higher_is_better and 0 < 50 * min(values) < max(values):
        getattr(axes, f"set_{direction}scale")("log")
        if max(values) < 500 * min(values):
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter(ticker.NullFormatter())
    tiny = any(values) and min(abs(value) for value in values if value) < 1e-3 and max(map(abs, values)) < 1
    if tiny or axis.get_scale() == "log":
        axis.set_major_formatter(lambda value, _: _tick(value, scientific=tiny))


def _tick(value: float, scientific: bool) -> str:
    if scientific and value:
        return np.format_float_scientific(value, precision=6, trim="-", exp_digits=1).replace("-", "−")
    return f"{value:z.7g}".replace("-", "−")


def _label(name: str, longest: int = 34) -> str:
    """One line that the font can draw, in a PDF too."""
    glyphs = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    printable = "".join(c if c.isprintable() else " " for c in name)
    text = "".join(c if glyphs.get_char_index(ord(c)) else anyascii(c) for c in printable)
    # The end stays, as it is often what tells two names apart.
    return text if len(text) <= longest else f"{text[: longest - 11]}…{text[-10:]}"
