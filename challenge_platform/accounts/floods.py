"""Limits by network address. A hospital or a conference hall is one address, so they stop only floods.

allauth's own take a lock for each address and refuse whoever waits a second for it, which turns most of a
room away when everyone presses the button at once.
"""

from allauth.core.internal.ratelimit import get_ip
from django.http import HttpRequest

from ..plumbing.core.rates import limit

SIGN_INS_PER_HOUR = 3000
MAILS_PER_HOUR = 1000


def count_sign_in(request: HttpRequest) -> None:
    limit(f"sign-ins:{get_ip(request)}", SIGN_INS_PER_HOUR, "sign-ins from one network")


def count_mail(request: HttpRequest) -> None:
    if not hasattr(request, "mail_counted"):  # allauth cleans an address several times
        request.mail_counted = True  # type: ignore[attr-defined]
        limit(f"account-mail:{get_ip(request)}", MAILS_PER_HOUR, "sign-ups and links from one network")
