"""The case viewer. All of it reveals the reference, so every view starts from `viewable_reference`."""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Lower
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from evaluation.report import numbers
from evaluation.report.colors import METHOD_COLOR, rater_color
from evaluation.report.names import words
from evaluation.results import Metric
from evaluation.results import Result as Record

from ...challenges.models import Phase, Reference
from ...plumbing.core.views import paginate
from ...submissions.models import Result
from ...submissions.scores import formatted
from ...teams.access import challenge_view
from ...teams.policy import Viewer
from .. import tables
from ..pictures import request_picture, respond
from ..policy import viewable_entries, viewable_reference
from .choices import chosen_metric

LISTED = 150  # cases on each side of the present one, in the menu
AHEAD = (1, 2, -1, 3)  # the neighbours that are drawn before they are asked for


@dataclass
class Selection:
    """What the address names, as far as this person may see it."""

    phase: Phase
    reference: Reference
    results: list[Result]  # none, one, or two side by side
    case: str | None
    slice_index: int | None

    @cached_property
    def records(self) -> list[Record]:
        return [result.whole_record().with_cases(self.reference.description) for result in self.results]

    def slice_count(self, case: str) -> int:
        shape = self.reference.format.details.get("layouts", {}).get(case, {}).get("shape", ())
        return shape[0] if len(shape) == 3 else 0

    def picture_urls(self, case: str) -> list[str]:
        """One for each entry, or one of the reference alone."""
        query: dict[str, Any] = {"case": case, "v": self.reference.pk}
        queries = [query | {"entry": result.submission_id} for result in self.results] or [query]
        if case == self.case and self.slice_index is not None:
            queries = [each | {"slice": self.slice_index + 1} for each in queries]
        elif len(queries) == 2 and self.slice_count(case):
            queries[1]["versus"] = self.results[0].submission_id
        return [f"{reverse('results:picture', args=self.phase.slugs)}?{urlencode(each)}" for each in queries]


def _select(request: HttpRequest, viewer: Viewer, phase: Phase) -> Selection:
    reference, case = viewable_reference(viewer, phase), request.GET.get("case")
    try:
        ids = [UUID(value) for name in ("entry", "versus") if (value := request.GET.get(name))]
        number = int(request.GET.get("slice") or 0)
    except ValueError:
        raise Http404("There is no such entry or slice.") from None
    if case is not None and case not in reference.format.cases:
        raise Http404("There is no such case.")
    entries, scored = viewable_entries(viewer, phase), reference.results.select_related("submission__team")
    results = [get_object_or_404(scored, submission__in=entries.filter(pk=pk)) for pk in ids]
    selection = Selection(phase, reference, results, case, None)
    if case and 1 <= number <= selection.slice_count(case):
        selection.slice_index = number - 1
    return selection


def _orders(selection: Selection) -> dict[str, str]:
    orders = {"worst": "Worst first", "gap": "Largest difference first"}
    return dict(list(orders.items())[: len(selection.results)]) | {"listed": "As listed"}


def _ordered(selection: Selection, order: str, metric: Metric) -> list[str]:
    cases = selection.reference.format.cases
    if order == "worst" and metric.is_per_case:
        return tables.worst_first(selection.records[0], metric)
    if order == "gap":
        first, second = (record.ranked_cases() for record in selection.records)

        def gap(case: str) -> float:
            return abs(first[case].get(metric.key, 0) - second[case].get(metric.key, 0))

        return sorted(cases, key=gap, reverse=True)
    return cases


def _values(selection: Selection, case: str) -> list[tuple[Metric, list[tuple[str, bool]]]]:
    """For each metric and entry, the value and whether it beats the other entry's."""
    sides = [record.ranked_cases()[case] for record in selection.records]
    lines = []
    for metric in selection.reference.metrics:
        if not any(metric.key in side for side in sides):
            continue
        values = [side.get(metric.key) for side in sides]
        worst = max(tables.badness(metric, value) for value in values)
        better = [tables.badness(metric, value) < worst for value in values]
        lines.append((metric, list(zip(numbers.column(values), better, strict=True))))
    return lines


def _legend(selection: Selection) -> list[tuple[str, str, bool]]:
    """Who, their color, and whether their line is dashed."""
    raters = sorted(selection.reference.description.raters)
    method = [("Method", METHOD_COLOR[1], False)] if raters and selection.results else []
    return method + [(rater, rater_color(index)[1], True) for index, rater in enumerate(raters)]


@challenge_view
def cases(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponse:
    selection = _select(request, viewer, phase)
    reference, context = selection.reference, {"phase": phase, "legend": _legend(selection)}
    if not selection.results and selection.case is None:
        page = paginate(request, reference.format.cases, 24)
        return render(request, "results/gallery.html", context | {"page": page})

    orders, metric = _orders(selection), chosen_metric(request, phase)
    order = asked if (asked := request.GET.get("order", "")) in orders else next(iter(orders))
    ordered = _ordered(selection, order, metric)
    at = ordered.index(selection.case) if selection.case else 0
    case, description = ordered[at], reference.description
    neighbours = {step: ordered[at + step] for step in AHEAD if 0 <= at + step < len(ordered)}
    sides = [
        (result, url, result is not None and case in result.record.penalties)
        for result, url in zip_longest(selection.results, selection.picture_urls(case))
    ]
    state = {
        "results": selection.results,
        "sides": sides,
        "case": case,
        "number": at + 1,
        "count": len(ordered),
        "listed": ordered[max(at - LISTED, 0) : at + LISTED],
        "previous": neighbours.get(-1),
        "next": neighbours.get(1),
        "ahead": [url for other in neighbours.values() for url in selection.picture_urls(other)],
        "slice_count": selection.slice_count(case),
        "slice": "" if selection.slice_index is None else selection.slice_index + 1,
        "orders": orders,
        "order": order,
        "metrics": [each for each in reference.metrics if each.is_per_case],
        "metric": metric,
        "values": _values(selection, case),
        "facts": [(words(column), own[case]) for column, own in description.strata.items() if case in own],
        "spacing": description.spacing.get(case),
    }
    return render(request, "results/viewer.html", context | state)


@challenge_view
def entries(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponse:
    """Picks the entry to view or, with ?compare, the one to put beside it."""
    reference, found = viewable_reference(viewer, phase), viewable_entries(viewer, phase)
    if search := request.GET.get("q", "").replace("\0", "").strip():
        found = found.filter(Q(team__name__icontains=search) | Q(method_name__icontains=search))
    # Sorting only the keys keeps this quick with tens of thousands of entries.
    page = paginate(
        request,
        found.order_by(Lower("team__name"), "-sequence", "-confirmed_at").values_list("pk", flat=True),
        25,
    )
    results = reference.results.filter(submission__in=list(page)).select_related("submission__team")
    by_entry, metrics = {r.submission_id: r for r in results.defer("data")}, reference.headline_metrics
    rows = [(by_entry[pk], formatted(by_entry[pk], metrics)) for pk in page if pk in by_entry]
    context = {"phase": phase, "page": page, "rows": rows, "metrics": metrics, "search": search}
    return render(request, "results/entries.html", context)


@challenge_view
def picture(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponse:
    selection = _select(request, viewer, phase)
    if selection.case is None:
        raise Http404("Name a case.")
    entry, beside, *_ = [result.submission for result in selection.results] + [None, None]
    slice_of = str(beside.pk) if beside and selection.slice_count(selection.case) else None
    options = {"case": selection.case, "slice_index": selection.slice_index, "slice_of": slice_of}
    return respond(request_picture(viewer.user, "case", selection.reference, entry, **options))


@challenge_view
def thumbnail(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponse:
    selection = _select(request, viewer, phase)
    if selection.case is None:
        raise Http404("Name a case.")
    return respond(request_picture(viewer.user, "thumbnail", selection.reference, None, case=selection.case))
