from django.http import Http404, HttpRequest

from evaluation.results import Metric

from ...challenges.models import Phase


def chosen_metric(request: HttpRequest, phase: Phase) -> Metric:
    """The one in the address, or else the first that the phase ranks by."""
    assert phase.reference
    metrics = {metric.key: metric for metric in phase.reference.metrics}
    if "metric" not in request.GET:
        ranked = [metrics[key] for key in phase.rule.get("metrics", []) if key in metrics]
        return [*ranked, *phase.reference.headline_metrics][0]
    if request.GET["metric"] not in metrics:
        raise Http404("There is no such metric.")
    return metrics[request.GET["metric"]]
