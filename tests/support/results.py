"""A small segmentation phase whose scores can be worked out by hand."""

import io

import numpy as np
from django.core.files.base import ContentFile
from django.utils import timezone
from PIL import Image

from challenge_platform.challenges.models import Challenge
from challenge_platform.leaderboards.freezing import freeze
from challenge_platform.leaderboards.publishing import publish

from . import make

CASES = ["a", "b", "c", "d"]
LENGTHS = {"a": 31.0, "b": 42.0, "c": 53.0, "d": 64.0}  # rater R1's; R2 measures 2 mm more


def square(shift):
    """20 × 20 pixels, so one that is `shift` columns off has a Dice of 100 - 5 × `shift` percent."""
    mask = np.zeros((64, 64), np.uint8)
    if shift is not None:
        mask[20:40, 20 + shift : 40 + shift] = 255
    buffer = io.BytesIO()
    Image.fromarray(mask).save(buffer, "PNG")
    return buffer.getvalue()


def segmentation_phase(**fields):
    rows = [
        f"{case},{rater},{mm + 2 * k}" for case, mm in LENGTHS.items() for k, rater in enumerate(["R1", "R2"])
    ]
    files = {
        "task.toml": 'kind = "segmentation"\nmeasurements = ["FL"]',
        "cases.csv": "case,pixel_mm,quality\na,1,high\nb,1,high\nc,1,low\nd,1,low",
        "measurements.csv": "\n".join(["case,rater,FL", *rows]),
    }
    files |= {f"masks/{rater}/{case}.png": square(0) for case in CASES for rater in ("R1", "R2")}
    return make.phase(reference=make.zipped(files), **fields)


def enter(phase, team, shifts=(1, 4, None, 2)):
    """By default the Dice are 95, 80, a failure and 90, and the lengths 1, 2 and 3 mm short of R1's."""
    files = {f"{case}.png": square(shift) for case, shift in zip(CASES, shifts, strict=True)}
    files["measurements.csv"] = "case,FL\na,30\nb,40\nc,50\nd,61"
    return make.submission(phase, team, file=ContentFile(make.zipped(files), "masks.zip"))


def publish_ranking(phase):
    freeze(make.organizer(phase.challenge), phase)
    make.run_jobs()
    publish(make.user(is_admin=True), phase)


def release_reference(phase):
    Challenge.objects.filter(pk=phase.challenge.pk).update(public_data_at=timezone.now())


def drawn(client, url):
    """The picture at `url`, once a worker has had its turn."""
    client.get(url)
    make.run_jobs()
    response = client.get(url)
    assert (response.status_code, response["Content-Type"]) == (200, "image/png")
    return Image.open(io.BytesIO(response.content))
