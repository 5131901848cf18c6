from typing import Any
from uuid import UUID

from django.conf import settings
from django.http.response import HttpResponseBase
from django.urls import path
from django.utils import timezone
from rest_framework import parsers, serializers

from ..challenges.routes import PHASE
from ..core.api import MultiPartParser
from ..core.links import absolute
from ..core.refusals import Invalid, require
from ..files.responses import download
from ..jobs.queue import place_in_queue
from ..submissions import policy, services
from ..submissions.access import find_submission
from ..submissions.attempts import attempts_of
from ..submissions.models import METHOD_FIELDS, Submission
from ..submissions.scores import visible_results
from ..uploads.services import finished_file
from .endpoint import Endpoint, Who, operation


class Entry(serializers.ModelSerializer[Submission]):
    url = serializers.SerializerMethodField()
    sha256 = serializers.CharField(source="file.sha256")
    place_in_queue = serializers.SerializerMethodField()

    class Meta:
        model = Submission
        fields = ["id", "url", "sha256", "state", "problems", "place_in_queue", "confirmed_at"]

    def get_url(self, entry: Submission) -> str:
        return absolute("api:submission", *entry.phase.slugs, entry.pk)

    def get_place_in_queue(self, entry: Submission) -> int | None:
        return place_in_queue("score" if entry.confirmed_at else "check", entry.pk)

    def to_representation(self, entry: Submission) -> dict[str, Any]:
        view = self.context["view"]
        result = visible_results(view.viewer, view.phase, [entry]).get(entry.pk)
        return super().to_representation(entry) | ({"scores": result.scores} if result else {})


class Confirmation(serializers.ModelSerializer[Submission]):
    note = serializers.FileField(required=False, help_text="The technical note, a PDF.")

    class Meta:
        model = Submission
        fields = ["note", *METHOD_FIELDS]


class NewEntry(Confirmation):
    file = serializers.FileField(required=False, help_text="The results.")
    upload = serializers.UUIDField(required=False, help_text="A finished tus upload, in place of `file`.")
    confirm = serializers.BooleanField(default=False, help_text="Spend an attempt. Else only check.")

    class Meta(Confirmation.Meta):
        fields = ["file", "upload", "confirm", *Confirmation.Meta.fields]


class Entries(Endpoint):
    parser_classes = [MultiPartParser, parsers.JSONParser]
    max_body = settings.MAX_SUBMISSION_SIZE + settings.MAX_FORM_SIZE

    def before_reading(self) -> None:
        team = self.viewer.team
        require(policy.why_not_upload(self.viewer, team, attempts_of(team, self.phase)))

    @operation(Who.SIGNED_IN, takes=NewEntry, gives=Entry, status=201)
    def post(
        self, confirm: bool, file: Any = None, upload: UUID | None = None, note: Any = None, **method: str
    ) -> Submission:
        """Submit results, or have their format checked"""
        received_at = timezone.now()  # before the parts are joined: our slowness makes nobody late
        if (file is None) == (upload is None):
            raise Invalid("Send either `file` or `upload`.")
        file = finished_file(self.user, upload) if upload else file
        if confirm:
            return services.submit(self.user, self.phase, file, note, method, received_at=received_at)
        return services.upload(self.user, self.phase, file)


class OneEntry(Endpoint):
    @operation(Who.SIGNED_IN, gives=Entry)
    def get(self, id: UUID) -> Submission:
        """Read a submission"""
        return find_submission(self.viewer, self.phase, id)


class Confirm(Endpoint):
    parser_classes = [MultiPartParser, parsers.JSONParser]

    @operation(Who.SIGNED_IN, takes=Confirmation, gives=Entry)
    def post(self, id: UUID, note: Any = None, **method: str) -> Submission:
        """Spend an attempt on an upload"""
        return services.confirm(self.user, find_submission(self.viewer, self.phase, id), note, method)


class Example(Endpoint):
    @operation(Who.ANYONE, sends_file=True)
    def get(self) -> HttpResponseBase:
        """Download a well-formed submission"""
        require(policy.why_not_get_format(self.viewer, attempts_of(self.viewer.team, self.phase)))
        assert self.phase.reference and self.phase.reference.example
        return download(self.request._request, self.phase.reference.example)


ENTRY = PHASE + "submissions/<uuid:id>/"
urlpatterns = [
    path(PHASE + "example/", Example.as_view(), name="example"),
    path(PHASE + "submissions/", Entries.as_view(), name="submissions"),
    path(ENTRY, OneEntry.as_view(), name="submission"),
    path(ENTRY + "confirm/", Confirm.as_view(), name="confirm"),
]
