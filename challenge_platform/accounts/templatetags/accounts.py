from django import template
from django.conf import settings

from .. import credentials

register = template.Library()
register.simple_tag(credentials.needs_password)


@register.simple_tag
def sends_mail() -> bool:
    return bool(settings.SMTP)
