"""A challenge's phases, each with how its reference stands."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.urls import reverse

from ..challenges.models import Challenge, Phase, Reference


@dataclass
class PhaseSetup:
    phase: Phase
    latest: Reference | None  # the last that was sent; `phase.reference` is the one in force

    @property
    def url(self) -> str:
        return reverse("organizing:phase", args=self.phase.slugs)

    @property
    def reference_url(self) -> str:
        return reverse("organizing:reference", args=self.phase.slugs)

    @property
    def is_working(self) -> bool:
        return self.latest is not None and self.latest.state in Reference.ON_THE_WAY


def references_in_force(challenge: Challenge) -> QuerySet[Reference]:
    return Reference.objects.filter(pk__in=challenge.phases().values("reference"))


def phase_setups(challenge: Challenge) -> list[PhaseSetup]:
    phases = list(challenge.phases())
    references = Reference.objects.filter(phase__in=phases).select_related("file").defer("described")
    latest = {reference.phase_id: reference for reference in references.order_by("pk")}
    return [PhaseSetup(phase, latest.get(phase.pk)) for phase in phases]
