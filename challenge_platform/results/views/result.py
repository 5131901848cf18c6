"""One submission's result, for its team and the organizers."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from evaluation.report.names import words
from evaluation.report.numbers import mean_sd, significant

from ...challenges.models import Phase
from ...plumbing.core.refusals import require
from ...plumbing.core.views import paginate
from ...submissions.access import find_submission
from ...submissions.models import Result, Submission
from ...submissions.policy import why_not_see_cases
from ...submissions.scores import formatted
from ...teams.access import challenge_view
from ...teams.policy import Viewer, why_not_see_truth
from .. import tables
from ..pictures import request_picture, respond
from ..policy import record_for, result_of, why_not_see_agreement_plot
from .choices import chosen_metric

LONGEST_HISTORY = 200


def _history(submission: Submission) -> list[int]:
    """The results of the team's latest entries in this phase."""
    results = Result.objects.filter(
        reference=submission.phase.reference_id,
        submission__team=submission.team_id,
        submission__state=Submission.State.SCORED,
    )
    return list(results.order_by("-submission__sequence").values_list("pk", flat=True)[:LONGEST_HISTORY])


@challenge_view
def result(request: HttpRequest, viewer: Viewer, phase: Phase, submission: UUID) -> HttpResponse:
    entry = find_submission(viewer, phase, submission)
    stored = result_of(viewer, entry)
    assert phase.reference
    record = record_for(viewer, entry)
    metric = chosen_metric(request, phase)
    metrics = [each for each in phase.reference.metrics if not each.part or each == metric]
    case_metrics = [each for each in metrics if each.is_per_case]
    case_metric = metric if metric.is_per_case else next(iter(case_metrics), None)
    page = paginate(request, tables.worst_first(record, case_metric) if case_metric else [], 25)
    history = _history(entry)
    groups = {"rater": record.raters, "structure": record.labels}
    context = {
        "phase": phase,
        "submission": entry,
        "record": record,
        "metrics": metrics,
        "metric": metric,
        "scores": [
            (each, value, significant(sd, 3) if (sd := record.sd.get(each.key)) is not None else "")
            for each, value in formatted(record, metrics)
        ],
        "without_failures": [
            (each, mean_sd(record.scores_without_failures[each.key], record.sd_without_failures[each.key]))
            for each in metrics
            if record.failures and record.cases
        ],
        "failure_count": stored.failure_count,
        "case_count": len(phase.reference.format.cases),
        "no_cases": why_not_see_cases(viewer, phase),
        "case_metrics": case_metrics,
        "case_metric": case_metric,
        "page": page,
        "cases": tables.case_lines(record, case_metrics, list(page)),
        "groups": [
            (name, tables.summary_lines(own, metrics)) for name, own in groups.items() if len(own) > 1
        ],
        "strata": [
            (column, words(column), tables.summary_lines(own, metrics))
            for column, own in record.strata.items()
        ],
        "agreement": [
            (name, lines) for name in record.agreement if (lines := tables.agreement_lines(record, name))
        ],
        "no_plots": why_not_see_agreement_plot(viewer, phase),
        "may_view_cases": not why_not_see_truth(viewer, phase.reference_id),
        "history": history,
        # In each chart's address, so that the browser's copy ends with what it was drawn from.
        "version": f"{stored.pk}.{sum(history)}",
    }
    return render(request, "results/result.html", context)


@challenge_view
def csv(request: HttpRequest, viewer: Viewer, phase: Phase, submission: UUID) -> HttpResponse:
    record = record_for(viewer, find_submission(viewer, phase, submission))
    require(why_not_see_cases(viewer, phase))
    assert phase.reference
    name = f"{phase.task.slug}-{phase.slug}-{submission.hex[:8]}-cases.csv"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(
        tables.cases_csv(record, phase.reference.metrics), "text/csv; charset=utf-8", headers=headers
    )


@challenge_view
def chart(request: HttpRequest, viewer: Viewer, phase: Phase, submission: UUID, kind: str) -> HttpResponse:
    entry = find_submission(viewer, phase, submission)
    record = record_for(viewer, entry)
    of = request.GET.get("of", "")
    assert phase.reference
    metric = chosen_metric(request, phase)
    no_cases = why_not_see_cases(viewer, phase)
    options: dict[str, Any] = {"metric": metric.key}
    if kind == "strata" and of in record.strata:
        options["sealed"] = bool(no_cases)
        options["column"] = of
    elif kind == "agreement" and of in record.agreement and tables.experts_of(record, of):
        require(why_not_see_agreement_plot(viewer, phase))
        options = {"measurement": of}
    elif kind == "progress":
        options["results"] = _history(entry)
        options["sealed"] = bool(no_cases)
    elif kind == "distribution" and metric.is_per_case:
        require(no_cases)
    else:
        raise Http404("There is no such chart.")
    # All of a team's entries share one chart of its progress.
    subject = None if kind == "progress" else entry
    return respond(request_picture(viewer.user, kind, phase.reference, subject, **options))
