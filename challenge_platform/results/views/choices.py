from django.http import Http404, HttpRequest

from evaluation.results import Metric

from ...challenges.models import Phase
from ...challenges.policy import reference_of


def ranking_metrics(phase: Phase) -> list[Metric]:
    """Those that the phase ranks by. A rule that does not fit the reference gives way to its default."""
    reference = reference_of(phase)
    by_key = {metric.key: metric for metric in reference.metrics}
    keys = phase.rule.get("metrics") or reference.description.rule.get("metrics", [])
    return [by_key[key] for key in keys if key in by_key] or reference.headline_metrics


def chosen_metric(request: HttpRequest, phase: Phase) -> Metric:
    """The one in the address, or else the first that the phase ranks by."""
    key = request.GET.get("metric")
    if not key:
        return ranking_metrics(phase)[0]
    for metric in reference_of(phase).metrics:
        if metric.key == key:
            return metric
    raise Http404("There is no such metric.")
