"""A route that takes a file takes it in the request, for curl, or as a finished resumable upload."""

from typing import Any

from django.conf import settings
from rest_framework import serializers

from ...plumbing.core.api import MultiPartParser
from ...plumbing.core.api_defaults import JSONParser
from ...plumbing.files.models import StoredFile
from ...plumbing.files.services import store
from ...plumbing.uploads.services import finished_file
from .endpoint import Endpoint
from .shapes import Plain


class IncomingSerializer(Plain):
    file = serializers.FileField(required=False)
    upload = serializers.UUIDField(required=False, help_text="A finished tus upload, in place of `file`.")

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if ("file" in values) == ("upload" in values):
            raise serializers.ValidationError("Send either `file` or `upload`.")
        return values


class FileEndpoint(Endpoint):
    parser_classes = [MultiPartParser, JSONParser]
    max_body = settings.MAX_SUBMISSION_SIZE + settings.MAX_FORM_SIZE

    def take_file(self, values: dict[str, Any]) -> StoredFile:
        """Takes the fields of an `IncomingSerializer` out of `values`."""
        if "upload" in values:
            return finished_file(self.user, values.pop("upload"))
        file = values.pop("file")
        return store(file, file.name)
