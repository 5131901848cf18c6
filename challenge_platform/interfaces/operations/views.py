import sys

from django.conf import settings
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare
from django.views import defaults
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ...plumbing.jobs.outages import StoreDown, is_disk_full, is_outage
from .metrics import SiteMetrics

SAFE = "Every submission that has its receipt is safe."


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        return JsonResponse(
            {"detail": "Send METRICS_TOKEN."}, status=401, headers={"WWW-Authenticate": "Bearer"}
        )
    return HttpResponse(generate_latest(SiteMetrics()), content_type=CONTENT_TYPE_LATEST)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`. It tells an outage, which is worth waiting out, from a fault in our code."""
    error = sys.exception()
    for_program = request.path.startswith("/api/v1/")
    if is_disk_full(error):
        status = 507
        reason = f"The site has run out of storage space. Try again later. {SAFE}"
    elif is_outage(error):
        service = "file store" if isinstance(error, StoreDown) else "database"
        status = 503
        reason = f"The site's {service} is not answering. Try again in a minute. {SAFE}"
    elif for_program:
        return JsonResponse(
            {"detail": f"Something broke on our side, and has been logged. {SAFE}"}, status=500
        )
    else:
        return defaults.server_error(request)
    headers = {"Retry-After": "10"}
    if for_program:
        return JsonResponse({"detail": reason}, status=status, headers=headers)
    # Without the request, as the page would ask the database who is signed in.
    return HttpResponse(render_to_string("refused.html", {"reason": reason}), status=status, headers=headers)
