import re

import nh3
from django import template
from django.utils.safestring import mark_safe

from ...plumbing.core.markdown import MATH_ATTRIBUTES, MATH_TAGS, to_html

register = template.Library()

# A picture would make every reader's browser fetch an address of the writer's choice, such as a dataset.
POST = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | MATH_TAGS) - {"img"},
    attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES),
    link_rel="nofollow noopener noreferrer ugc",
)


@register.filter
def post_markdown(text: str) -> str:
    """Markdown from anyone with an account. Its headings rank below the page's own."""
    return mark_safe(POST.clean(re.sub(r"<(/?)h[12]>", r"<\1h3>", to_html(text))))
