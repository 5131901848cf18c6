from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path

from ...challenges.models import Reference
from ...challenges.routes import PHASE
from ...references import services as references
from ...references.release import clear_reference, download_reference
from .endpoint import Endpoint, Who, operation
from .files import FileEndpoint, IncomingSerializer
from .shapes import FileSerializer, FindingSerializer, Model, ReasonSerializer, RuleChangeSerializer


class ReferenceSerializer(Model):
    file = FileSerializer()
    problems = FindingSerializer(many=True)

    class Meta:
        model = Reference
        fields = ["id", "file", "state", "problems", "is_held", "reason", "created_at"]


class DescribedReferenceSerializer(ReferenceSerializer):
    class Meta(ReferenceSerializer.Meta):
        fields = [*ReferenceSerializer.Meta.fields, "described"]


class NewReferenceSerializer(IncomingSerializer, RuleChangeSerializer):
    pass


class References(FileEndpoint):
    @operation(Who.ORGANIZERS, lists=ReferenceSerializer)
    def get(self) -> QuerySet[Reference]:
        """List a phase's references, newest first"""
        return self.phase.references.select_related("file").defer("described").order_by("-pk")

    @operation(Who.ORGANIZERS, takes=NewReferenceSerializer, gives=ReferenceSerializer, status=201)
    def post(self, reason: str = "", **values: Any) -> Reference:
        """Send a reference
        A worker checks it and scores every entry against it. It is in force once its state is `accepted`.
        """
        return references.add_reference(self.user, self.phase, self.take_file(values), reason)


class OneReference(Endpoint):
    @operation(Who.ORGANIZERS, gives=DescribedReferenceSerializer)
    def get(self, id: int) -> Reference:
        """Read what the check found in a reference"""
        return get_object_or_404(self.phase.references, pk=id)


class Rescore(Endpoint):
    @operation(Who.ORGANIZERS, takes=ReasonSerializer, gives=ReferenceSerializer, status=201)
    def post(self, reason: str) -> Reference:
        """Score every entry again"""
        return references.rescore(self.user, self.phase, reason)


class ClearReference(Endpoint):
    @operation(Who.ORGANIZERS, takes=ReasonSerializer)
    def post(self, reason: str) -> None:
        """Let the reference into the public release in spite of its privacy findings"""
        clear_reference(self.user, self.phase, reason)


class ReferenceFile(Endpoint):
    @operation(Who.ANYONE, sends_file=True)
    def get(self) -> HttpResponseBase:
        """Download the reference in force
        For organizers only, until the challenge's data is made public.
        """
        return download_reference(self.request._request, self.viewer, self.phase)


urlpatterns = [
    path(PHASE + "references/", References.as_view(), name="references"),
    path(PHASE + "references/<int:id>/", OneReference.as_view(), name="reference"),
    path(PHASE + "reference/download/", ReferenceFile.as_view(), name="reference_file"),
    path(PHASE + "reference/clear-findings/", ClearReference.as_view(), name="clear_reference"),
    path(PHASE + "rescore/", Rescore.as_view(), name="rescore"),
]
