from django.core.files.storage import default_storage
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from .models import StoredFile


def download(request: HttpRequest, file: StoredFile, name: str = "") -> HttpResponseBase:
    """Send a file to someone whom the caller has authorized. Honours Range."""
    etag = f'"{file.sha256}"'
    headers = [("Content-Type", "application/octet-stream"), ("ETag", etag)]
    if request.headers.get("If-Range", etag) != etag:
        request.META.pop("HTTP_RANGE", None)
    response = WhiteNoiseMiddleware.serve(StaticFile(default_storage.path(file.key), headers), request)
    response["Accept-Ranges"] = "bytes"
    response["Content-Disposition"] = content_disposition_header(True, name or file.name)
    return response
