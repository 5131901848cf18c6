"""A small classification phase, whose labels can be found in any answer."""

import numpy as np
from django.core.files.base import ContentFile

from evaluation.samples import csv_text

from . import make

CASES = [f"slide{number}" for number in range(1, 48)]
CLASSES = ["harmless", "marked"]
LABELS = (np.random.default_rng(7).random(len(CASES)) < 0.4).astype(int)
NAMES = [CLASSES[label] for label in LABELS]
SITES = ["North"] * 25 + ["South"] * 22


def reference(options='metrics = ["auc", "balanced_accuracy"]'):
    files = {
        "task.toml": f'kind = "classification"\nclasses = {CLASSES}\n{options}',
        "truth.csv": csv_text("case,label", zip(CASES, NAMES, strict=True)),
        "cases.csv": csv_text("case,site", zip(CASES, SITES, strict=True)),
    }
    return make.zipped(files)


def scores(skill):
    """The higher the `skill`, from 0 to 0.5, the better."""
    noise = np.random.default_rng(1).random(len(CASES))
    return (skill * LABELS + (1 - skill) * noise).round(6)


def enter(phase, team, skill=0.3, title="score"):
    """With the title "label", the entry has calls instead of scores."""
    answers = scores(skill)
    if title == "label":
        answers = np.take(CLASSES, answers >= 0.5)
    text = csv_text(f"case,{title}", zip(CASES, answers, strict=True))
    return make.submission(phase, team, file=ContentFile(text.encode(), "answers.csv"))
