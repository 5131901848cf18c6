"""The plots that the kind of task draws."""

from collections.abc import Iterator
from functools import partial

from .. import blocks
from ..document import Block
from ..names import slug
from ..plotting import Plotted, styled
from ..study import Study


def plots(study: Study) -> Iterator[Block]:
    if not study.competitors:
        return
    for plot in study.presentation.plots:
        shown, cut = study.leading(plot.most_entries)
        entries = [Plotted(each.name, each.result, partial(study.columns, each)) for each in shown]
        with styled():
            figure = study.kind.draw_plot(plot.name, study.description, entries)
        yield blocks.chart(slug(plot.name), f"{plot.title}. {plot.caption}{cut}", figure)
