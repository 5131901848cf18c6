"""Limits by network address. A hospital or a conference hall is one address, so they stop only floods.

allauth's own take a lock for each address and refuse whoever waits a second for it, which turns most of a
room away when everyone presses the button at once.
"""

import ipaddress

from allauth.account.adapter import get_adapter
from django.http import HttpRequest

from ..plumbing.core.rates import limit

SIGN_INS_PER_HOUR = 3000
MAILS_PER_HOUR = 1000


def _network(request: HttpRequest) -> str:
    """One IPv6 customer has a whole /64 of addresses to choose from."""
    address = ipaddress.ip_address(get_adapter().get_client_ip(request))
    if address.version == 4:
        return str(address)
    return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))


def count_sign_in(request: HttpRequest) -> None:
    limit(f"sign-ins:{_network(request)}", SIGN_INS_PER_HOUR, "sign-ins from one network")


def count_mail(request: HttpRequest) -> None:
    if not hasattr(request, "mail_counted"):  # allauth cleans an address several times
        request.mail_counted = True  # type: ignore[attr-defined]
        limit(f"account-mail:{_network(request)}", MAILS_PER_HOUR, "sign-ups and links from one network")
