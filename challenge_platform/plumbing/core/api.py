"""Refusals and large bodies, for every route of the API."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import Http404, UnreadablePostError
from django.template.defaultfilters import filesizeformat
from rest_framework import parsers, views
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from .refusals import Refusal, TooLarge


def _sentences(errors: Any, field: str = "") -> Iterator[str]:
    if isinstance(errors, dict):
        for key, inner in errors.items():
            yield from _sentences(inner, field if key == "non_field_errors" else f"{field}.{key}".lstrip("."))
    elif isinstance(errors, list):
        for inner in errors:
            yield from _sentences(inner, field)
    else:
        yield f"{field}: {errors}" if field else errors


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every refusal has a `detail` that a person can read."""
    if isinstance(error, RequestDataTooBig):
        limit = filesizeformat(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        error = TooLarge(f"Apart from its files, a request may hold up to {limit}.")
    if isinstance(error, Http404):
        djangos_wording = re.match(r"No (\w+) matches", str(error))
        if djangos_wording:
            error = Http404(f"There is no such {djangos_wording[1].lower()}.")
    if isinstance(error, Refusal):
        answer: dict[str, Any] = {"detail": str(error)}
        faults = getattr(error, "faults", {})
        if faults:
            answer["fields"] = {field: [fault] for field, fault in faults.items()}
        return Response(answer, status=error.status)
    if isinstance(error, ValidationError):
        return Response({"detail": " ".join(_sentences(error.detail)), "fields": error.detail}, status=400)
    return views.exception_handler(error, context)


class WholeBody:
    """To Django, a body that was cut off merely ends early."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.missing = int(request.META["CONTENT_LENGTH"])

    def read(self, size: int) -> bytes:
        block = b""
        with suppress(UnreadablePostError):
            block = self.request.read(size)
        self.missing -= len(block)
        if self.missing and not block:
            raise ParseError("The request was cut off before its end. Nothing was kept.")
        return block


class MultiPartParser(parsers.MultiPartParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        body: Any = WholeBody(parser_context["request"])
        return super().parse(body, media_type, parser_context)


class BigBodyView(views.APIView):
    """Most clients read no answer until they have sent everything, and would see a refusal as a reset.

    So the rest of the body is read and dropped, but only for people who are signed in.
    """

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if response.status_code >= 400 and request.user.is_authenticated:
            with suppress(UnreadablePostError):
                while request.read(2**20):
                    pass
        return super().finalize_response(request, response, *args, **kwargs)
