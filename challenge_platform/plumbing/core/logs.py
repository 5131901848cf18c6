import logging

from django.http import HttpRequest


def route_of(request: HttpRequest) -> str:
    """What a log may say of an address. The path itself may hold a key that opens an account or a team."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


class RouteForPath(logging.Filter):
    """Django names the path of each request that fails, and attaches the request with its query."""

    def filter(self, record: logging.LogRecord) -> bool:
        request = vars(record).pop("request", None)
        if isinstance(request, HttpRequest) and isinstance(record.args, tuple):
            path = request.path.encode("unicode_escape").decode()  # as Django writes it
            record.args = tuple(route_of(request) if each == path else each for each in record.args)
        return True
