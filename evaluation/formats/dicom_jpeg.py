"""A pydicom plug-in that decodes JPEG and JPEG-LS with imagecodecs, whose decoders are permissively licensed.

pydicom finds `is_available` and `DECODER_DEPENDENCIES` by their names.
"""

from typing import Any

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels import get_decoder

NAME = "challenge-platform"
SYNTAXES = (
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
)
DECODER_DEPENDENCIES = dict.fromkeys(SYNTAXES, ("imagecodecs",))
_END_OF_IMAGE = b"\xff\xd9"


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(frame: bytes, runner: Any) -> bytes:
    """The samples as they are stored. pydicom converts the colors and corrects the sign."""
    if _END_OF_IMAGE not in frame:  # CharLS takes seconds to find that out
        raise EOFError
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        samples = imagecodecs.jpegls_decode(frame)
    else:
        samples = _whole_jpeg(frame, is_color=runner.samples_per_pixel > 1)
    runner.set_option("bits_allocated", 8 * samples.itemsize)
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", 0)
    return samples.tobytes()


def _whole_jpeg(frame: bytes, is_color: bool) -> np.ndarray:
    """libjpeg makes up the rows that a frame lacks. Only such a frame changes when its data is lengthened."""
    data, end, _ = frame.rpartition(_END_OF_IMAGE)
    space = "RGB" if is_color else None  # the same space on both sides converts nothing
    samples = imagecodecs.jpeg8_decode(frame, colorspace=space, outcolorspace=space)
    lengthened = data.rstrip(b"\xff") + bytes(range(85, 200)) + end
    again = imagecodecs.jpeg8_decode(lengthened, colorspace=space, outcolorspace=space)
    if not np.array_equal(samples, again):
        raise EOFError
    return samples


for _syntax in SYNTAXES:
    get_decoder(_syntax).add_plugin(NAME, (__name__, "decode_frame"))
