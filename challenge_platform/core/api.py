"""Refusals and large bodies, for every route of the API."""

from contextlib import suppress
from typing import Any

from django.http import UnreadablePostError
from rest_framework import parsers, views
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from .refusals import Refusal


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=error.status)
    return views.exception_handler(error, context)


class WholeBody:
    """To Django, a body that was cut off merely ends early."""

    def __init__(self, request: Request) -> None:
        self.request, self.missing = request, int(request.META["CONTENT_LENGTH"])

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
