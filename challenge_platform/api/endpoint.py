"""How a route is written: a method of an `Endpoint`, declared with `operation`."""

from collections.abc import Callable
from enum import Enum, auto
from functools import wraps
from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import pagination, permissions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ..accounts.models import User
from ..challenges.models import Challenge, Phase
from ..challenges.policy import require_admin, require_organizer
from ..core.api import BigBodyView
from ..teams.access import open_challenge, open_phase, signed_in
from ..teams.policy import Viewer

Shape = type[serializers.BaseSerializer[Any]]
Method = Callable[..., Any]


class Who(Enum):
    """Who gets as far as the method. The services that it calls still apply their own rules."""

    ANYONE = auto()
    SIGNED_IN = auto()
    ORGANIZERS = auto()
    ADMINS = auto()


class Pages(pagination.PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 200


class Error(serializers.Serializer[Any]):
    detail = serializers.CharField(help_text="The reason, in words for a person.")


class Endpoint(BigBodyView):
    """Turns the slugs in the address into `viewer` and `phase`; other parts go to the method."""

    pagination_class = Pages
    viewer: Viewer
    phase: Phase

    @property
    def user(self) -> User:
        return signed_in(self.request.user)

    @property
    def challenge(self) -> Challenge:
        return self.viewer.challenge

    def get_permissions(self) -> list[Any]:
        method = getattr(self, str(self.request.method).lower(), None)
        return [] if getattr(method, "who", None) is Who.ANYONE else [permissions.IsAuthenticated()]

    def enter(self, who: Who, address: dict[str, Any]) -> None:
        user = self.request.user
        if "phase" in address:
            slugs = address.pop("challenge"), address.pop("task"), address.pop("phase")
            self.viewer, self.phase = open_phase(user, *slugs)
        elif "challenge" in address:
            self.viewer = open_challenge(user, address.pop("challenge"))
        if who is Who.ORGANIZERS:
            require_organizer(user, self.challenge)
        elif who is Who.ADMINS:
            require_admin(user)

    def before_reading(self) -> None:
        """The place to refuse a large body before it is spooled."""

    def paginated(self, rows: QuerySet[Any], shape: Shape) -> Response:
        pages = Pages()
        page = pages.paginate_queryset(rows, self.request)
        return pages.get_paginated_response(shape(page, many=True, context={"view": self}).data)


def _valid(shape: Shape, data: Any, **options: Any) -> dict[str, Any]:
    serializer = shape(data=data, **options)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def operation(
    who: Who,
    *,
    takes: Shape | None = None,
    filters: Shape | None = None,
    gives: Shape | None = None,
    lists: Shape | None = None,
    sends_file: bool = False,
    status: int = 200,
) -> Callable[[Method], Method]:
    """Declare a route once, for the server and the schema. The docstring's first line is its summary.

    The method gets the fields of the body (`takes`) or query (`filters`) as keywords. It returns an object
    for `gives`, a query set for `lists`, a response for `sends_file`, or else nothing.
    """

    def declare(method: Method) -> Method:
        @wraps(method)
        def handle(self: Endpoint, request: Request, **arguments: Any) -> HttpResponseBase:
            self.enter(who, arguments)
            if takes:
                self.before_reading()
                arguments |= _valid(takes, request.data, partial=request.method == "PATCH")
            if filters:
                arguments |= _valid(filters, request.query_params.dict())
            outcome = method(self, **arguments)
            if lists:
                return self.paginated(outcome, lists)
            if gives:
                return Response(gives(outcome, context={"view": self}).data, status=status)
            return outcome if sends_file else Response(status=204)

        handle.who = who  # type: ignore[attr-defined]
        answers: dict[Any, Any] = {204: None}
        if sends_file:
            answers = {(code, "application/octet-stream"): OpenApiTypes.BINARY for code in (200, 206)}
        elif lists or gives:
            answers = {status: lists(many=True) if lists else gives}
        summary, _, description = (method.__doc__ or "").partition("\n")
        return extend_schema(
            summary=summary,
            description=" ".join(description.split()),
            tags=[method.__module__.rpartition(".")[2]],
            parameters=[filters] if filters else None,
            request=takes,
            responses=answers | {"4XX": OpenApiResponse(Error, "Refused.")},
        )(handle)

    return declare
