"""Named in the settings. DRF's views load these, so this module must not import those."""

import copy
import json
from typing import Any

from django.conf import settings
from django.http import QueryDict
from rest_framework import authentication, negotiation, parsers, throttling
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from .rates import EACH_MINUTE


class SessionAuthentication(authentication.SessionAuthentication):
    """Takes the CSRF token from its header alone: looking for a field would spool the whole body."""

    def enforce_csrf(self, request: Any) -> None:
        bodiless = copy.copy(request._request)
        bodiless.POST = QueryDict()
        super().enforce_csrf(bodiless)


class AnyAccept(negotiation.DefaultContentNegotiation):
    """A route has one kind of answer, JSON or a file, and gives it whatever the Accept header."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = super().parse(*args, **kwargs)
            json.dumps(data, ensure_ascii=False).encode()
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        except UnicodeEncodeError:
            raise ParseError("The JSON holds half a surrogate pair, which is not text.") from None
        return data


class Throttle(throttling.BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        sender = request.user.pk or self.get_ident(request)
        return EACH_MINUTE.allows(f"requests:{sender}", settings.API_REQUESTS_PER_MINUTE)

    def wait(self) -> float:
        return EACH_MINUTE.seconds_left()
