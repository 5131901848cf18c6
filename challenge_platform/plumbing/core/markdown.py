"""Markdown with $formulas$, made safe to show."""

from functools import lru_cache
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd"),
}
MATH_ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "accent", "width", "linethickness"}


def _mathml(latex: str, options: dict[str, Any]) -> str:
    try:
        return convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # the converter's errors have no common base
        return f"<code>{escape(latex)}</code>"


_parser = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, renderer=_mathml, allow_space=False, allow_digits=False, allow_labels=False)
)


@lru_cache(maxsize=256)
def to_html(text: str) -> str:
    return nh3.clean(
        _parser.render(text),
        tags=nh3.ALLOWED_TAGS | MATH_TAGS,
        attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES),
    )
