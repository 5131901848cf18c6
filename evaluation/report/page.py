"""The report as one HTML page, with no script and nothing to fetch."""

import base64
import io
import re

import jinja2
from markupsafe import Markup, escape
from PIL.Image import Image

from .document import EXPONENT, Document


def html(document: Document) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("evaluation.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": _number, "svg": _svg, "jpeg": _jpeg}
    return templates.get_template("report.html").render(document=document)


def _number(text: str) -> Markup:
    signed = re.sub(r"-(?=\d)", "−", EXPONENT.sub(r"×10<sup>\1</sup>", str(escape(text))))
    return Markup(signed)


def _svg(content: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(content).decode()


def _jpeg(image: Image) -> str:
    """The page stays small enough to mail. The zip has each picture as PNG."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
