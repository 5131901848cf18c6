"""A toy classification challenge for the demo: tell spiculated lesions from smooth ones."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tomli_w

from ..samples import csv_text
from . import presets
from .seeds import stream

SLUG = "lesion-classification"
TASK = "malignancy"
SIZE = 32
NOISE = {"A": 0.1, "B": 0.25}  # by scanner
OPTIONS = {
    "kind": "classification",
    "classes": ["benign", "malignant"],
    "metrics": ["auc", "ap", "sensitivity", "specificity", "brier"],
}

_Y, _X = np.indices((SIZE, SIZE)) - (SIZE - 1) / 2
_DISTANCE = np.hypot(_X, _Y)
_ANGLE = np.arctan2(_Y, _X)

Method = Callable[[np.ndarray], float]  # a patch's feature, which is higher for malignant lesions


def _patch(random: np.random.Generator, is_malignant: bool, scanner: str) -> np.ndarray:
    """Malignant lesions tend to be larger, denser and more spiculated."""
    radius = random.normal(7 + 1.2 * is_malignant, 1.1)
    density = random.normal(1 + 0.08 * is_malignant, 0.12)
    spiculation = abs(random.normal(0.06 + 0.12 * is_malignant, 0.06))
    wave = np.cos(random.integers(5, 9) * _ANGLE + random.uniform(0, 2 * np.pi))
    outline = radius * (1 + spiculation * wave)
    lesion = density / (1 + np.exp(2 * (_DISTANCE - outline)))
    return (lesion + random.normal(0, NOISE[scanner], lesion.shape)).astype(np.float32)


def patches_file(bundle: Path, part: str) -> Path:
    return bundle / "data" / f"patches_{part}.npz"


def write_bundle(folder: Path, seed: str, cases: int, schedule: presets.Schedule) -> None:
    datasets = []
    (folder / "data").mkdir(parents=True)
    for part in ("training", *presets.PHASES):
        random = stream(seed, SLUG, part)
        names = [f"{part}_{number:03}" for number in range(1, cases + 1)]
        is_malignant = random.random(cases) < 0.35
        scanners = random.choice(list(NOISE), cases)
        patches = {}
        for name, finding, scanner in zip(names, is_malignant, scanners, strict=True):
            patches[name] = _patch(random, finding, scanner)
        np.savez(patches_file(folder, part), allow_pickle=False, **patches)
        description = f"{cases} simulated patches of {SIZE} × {SIZE} pixels"
        datasets.append(presets.Dataset(patches_file(folder, part), part, description))

        labels = np.where(is_malignant, "malignant", "benign")
        truth = csv_text("case,label", zip(names, labels, strict=True))
        if part == "training":
            file = folder / "data" / "labels_training.csv"
            file.write_text(truth)
            datasets.append(presets.Dataset(file, part, "The class of each training patch"))
        else:
            reference = presets.reference_folder(folder, TASK, part)
            reference.mkdir(parents=True)
            (reference / "task.toml").write_text(tomli_w.dumps(OPTIONS))
            (reference / "truth.csv").write_text(truth)
            (reference / "cases.csv").write_text(csv_text("case,scanner", zip(names, scanners, strict=True)))
    presets.write_bundle(SLUG, folder, schedule, datasets)


def _density(patch: np.ndarray) -> float:
    return patch[_DISTANCE < 3].mean()


def _area(patch: np.ndarray) -> float:
    return patch.sum() / _density(patch)


def _spiculation(patch: np.ndarray) -> float:
    """The strongest wave around the outline."""
    return max(abs((patch * np.exp(1j * waves * _ANGLE)).sum()) for waves in range(5, 9))


def _both(patch: np.ndarray) -> float:
    return _spiculation(patch) + _area(patch) / 5


# A name, a description and the method, from the best.
METHODS: list[tuple[str, str, Method]] = [
    ("Outline and area", "A weighted sum of the two.", _both),
    ("Outline", "The strongest wave of 5 to 8 periods around the outline.", _spiculation),
    ("Area", "The sum of the patch, over its density.", _area),
    ("Density", "The mean of the patch's center.", _density),
]


def write_entry(patches: Path, method: Method, file: Path) -> None:
    with np.load(patches) as stored:
        names = list(stored)
        features = np.array([method(stored[name]) for name in names])
    standardized = (features - features.mean()) / features.std()
    scores = 1 / (1 + np.exp(1 - 2 * standardized))
    file.write_text(csv_text("case,score", zip(names, scores.round(6), strict=True)))
