"""The tus 1.0 protocol: core, creation and termination."""

import base64
from typing import Any
from uuid import UUID

from django.conf import settings
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import filesizeformat
from django.urls import path, reverse
from rest_framework.exceptions import APIException, UnsupportedMediaType
from rest_framework.request import Request
from rest_framework.response import Response

from ...plumbing.core.api import BigBodyView
from ...plumbing.core.refusals import Invalid, TooLarge
from ...plumbing.uploads import services
from ...plumbing.uploads.models import Upload
from ...teams.access import signed_in
from ...teams.policy import upload_limit

VERSION = "1.0.0"


class WrongVersion(APIException):
    status_code = 412
    default_detail = f"Send the header Tus-Resumable: {VERSION}."


def _count(request: Request, header: str) -> int:
    value = request.headers.get(header, "")
    if not (value.isdecimal() and len(value) < 19):
        raise Invalid(f"The header {header} must be a number of bytes.")
    return int(value)


def _file_name(metadata: str) -> str:
    """Clients differ in what they call it."""
    pairs = (pair.strip().partition(" ") for pair in metadata.split(","))
    values = {key: value for key, _, value in pairs}
    try:
        return base64.b64decode(values.get("filename", values.get("name", "")), validate=True).decode()
    except ValueError:
        raise Invalid("The filename in Upload-Metadata must be UTF-8 in Base64.") from None


class TusView(BigBodyView):
    schema = None  # tus has its own specification
    max_body = settings.MAX_DATASET_SIZE

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        request.method = request.headers.get("X-HTTP-Method-Override", request.method).upper()
        return super().dispatch(request, *args, **kwargs)

    def check_permissions(self, request: Request) -> None:
        if request.method != "OPTIONS":
            super().check_permissions(request)
            if request.headers.get("Tus-Resumable") != VERSION:
                raise WrongVersion

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        headers = {"Tus-Extension": "creation,termination", "Tus-Max-Size": str(settings.MAX_DATASET_SIZE)}
        return Response(status=204, headers=headers)

    @property
    def default_response_headers(self) -> dict[str, str]:
        return super().default_response_headers | {"Tus-Resumable": VERSION, "Tus-Version": VERSION}


class UploadsView(TusView):
    def post(self, request: Request) -> Response:
        size = _count(request, "Upload-Length")
        metadata = request.headers.get("Upload-Metadata", "")
        if not (metadata.isascii() and metadata.isprintable()):
            raise Invalid("Upload-Metadata must be ASCII.")
        user = signed_in(request.user)
        name = _file_name(metadata)
        limit = upload_limit(user)
        if size > limit:
            raise TooLarge(f"The file has {filesizeformat(size)}; the limit is {filesizeformat(limit)}.")
        upload = services.start(user, name, size, metadata)
        location = request.build_absolute_uri(reverse("uploads:upload", args=[upload.pk]))
        return Response(status=201, headers={"Location": location})


class UploadView(TusView):
    throttle_classes = []  # an upload has a limit of its own, on its parts

    def _own(self, id: UUID) -> Upload:
        return get_object_or_404(Upload, pk=id, owner=self.request.user)

    def head(self, request: Request, id: UUID) -> Response:
        upload = self._own(id)
        headers = {
            "Upload-Offset": str(upload.offset),
            "Upload-Length": str(upload.size),
            "Cache-Control": "no-store",
        }
        if upload.metadata:
            headers["Upload-Metadata"] = upload.metadata
        if upload.offset == upload.size and upload.file is None and services.is_joined_by_worker(upload):
            headers["Retry-After"] = "2"  # all bytes are in, but the file cannot be used yet
        return Response(headers=headers)

    def patch(self, request: Request, id: UUID) -> Response:
        upload = self._own(id)
        if request.content_type != "application/offset+octet-stream":
            raise UnsupportedMediaType(request.content_type)
        offset = _count(request, "Upload-Offset")
        length = _count(request, "Content-Length")
        services.append(upload, offset, length, request.read)
        return Response(status=204, headers={"Upload-Offset": str(upload.offset)})

    def delete(self, request: Request, id: UUID) -> Response:
        services.cancel(self._own(id))
        return Response(status=204)


app_name = "uploads"
urlpatterns = [
    path("", UploadsView.as_view(), name="uploads"),
    path("<uuid:id>", UploadView.as_view(), name="upload"),
]
