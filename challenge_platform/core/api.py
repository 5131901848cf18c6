from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from .refusals import Refusal


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=error.status)
    return exception_handler(error, context)
