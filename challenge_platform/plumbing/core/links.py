from django.conf import settings
from django.urls import reverse


def absolute(route: str, *args: object) -> str:
    """A link for mail and scripts. It never takes its host from a request."""
    return settings.SITE_URL + reverse(route, args=args)
