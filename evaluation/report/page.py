"""The report as one HTML page, with no script and nothing to fetch."""

import base64
import io
import re
from functools import partial

import jinja2
from markupsafe import Markup, escape
from PIL.Image import Image

from .document import EXPONENT, Document, Gallery

PICTURES_BYTES = 4_500_000  # of all of them together, so that the page stays small enough to mail
SMALLEST_SIDE = 40


def html(document: Document) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("evaluation.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pictures = sum(len(block.pictures) for block in document.blocks() if isinstance(block, Gallery))
    jpeg = partial(_jpeg, most_bytes=PICTURES_BYTES // max(pictures, 1))
    templates.filters |= {"number": _number, "svg": _svg, "jpeg": jpeg}
    return templates.get_template("report.html").render(document=document)


def _number(text: str) -> Markup:
    signed = re.sub(r"-(?=\d)", "−", EXPONENT.sub(r"×10<sup>\1</sup>", str(escape(text))))
    return Markup(signed)


def _svg(content: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(content).decode()


def _jpeg(image: Image, most_bytes: int) -> str:
    """Reduced until it fits. The zip has each picture whole, as PNG."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85, subsampling=0)
    if buffer.tell() > most_bytes and min(image.size) > SMALLEST_SIDE:
        return _jpeg(image.resize((image.width * 4 // 5, image.height * 4 // 5)), most_bytes)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
