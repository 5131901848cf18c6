"""Every route of the site, and a real address for it."""

import re
from dataclasses import dataclass
from typing import Any

from django.urls import get_resolver

PARAMETER = re.compile(r"([^/]*)/<(?:\w+:)?(\w+)>")


@dataclass(frozen=True)
class Route:
    name: str
    pattern: str
    view: Any

    @property
    def is_allauth(self):
        return ":" not in self.name and self.pattern.startswith("/accounts/")

    @property
    def is_api(self):
        return self.pattern.startswith("/api/v1/")

    @property
    def writes(self):
        """The methods, besides GET, that it may answer."""
        if not self.is_api:
            return ["post"]
        return [method for method in ("post", "put", "patch", "delete") if hasattr(self.view.cls, method)]

    def address(self, values):
        """A parameter's value is under its name or, for `id` and `pk`, under the folder before it."""

        def fill(match):
            folder, name = match.groups()
            return f"{folder}/{values[folder if name in ('id', 'pk') else name]}"

        address = self.pattern
        while PARAMETER.search(address):
            address = PARAMETER.sub(fill, address, count=1)
        return address


def routes(patterns=None, prefix="/", namespace=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(
                pattern.url_patterns, prefix + str(pattern.pattern), pattern.namespace or namespace
            )
        else:
            name = f"{namespace}:{pattern.name}" if namespace else str(pattern.name)
            yield Route(name, prefix + str(pattern.pattern), pattern.callback)
