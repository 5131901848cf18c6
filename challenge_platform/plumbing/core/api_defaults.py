"""Named in the settings. DRF's views load these, so this module must not import those."""

import copy
import json
import time
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import QueryDict
from rest_framework import authentication, negotiation, parsers, throttling
from rest_framework.exceptions import ParseError
from rest_framework.request import Request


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
    """Each web process counts for itself, in memory. What is costly has a site-wide limit in `rates`."""

    def allow_request(self, request: Request, view: Any) -> bool:
        key = f"requests:{request.user.pk or self.get_ident(request)}:{int(time.time() // 60)}"
        counts = caches["process"]
        counts.set(key, used := counts.get(key, 0) + 1, 60)
        return used <= settings.API_REQUESTS_PER_MINUTE

    def wait(self) -> float:
        return 60 - time.time() % 60
