from typing import Any

from django import template

from evaluation.ranking.wording import heading

from ...challenges.models import Phase

register = template.Library()
register.filter("heading", heading)


@register.inclusion_tag("results/_some_thumbnails.html")
def case_thumbnails(phase: Phase, count: int) -> dict[str, Any]:
    """A few cases, spread over the reference in force. For pages that only organizers see."""
    cases = phase.reference.format.cases if phase.reference else []
    return {"phase": phase, "cases": cases[:: max(len(cases) // count, 1)][:count], "total": len(cases)}
