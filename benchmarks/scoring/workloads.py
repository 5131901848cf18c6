"""Seeded, simulated inputs."""

from pathlib import Path

import numpy as np
from PIL import Image

SHAPE, SPACING = (546, 756), (0.21, 0.19)
VOLUME, VOLUME_SPACING = (128, 256, 256), (2.0, 0.8, 0.8)
LABELS = range(1, 6)


def heads(count: int, error: float = 4.0, seed: int = 0) -> list[tuple[np.ndarray, list[np.ndarray]]]:
    """Each a result and six delineations: wavy ellipses, the result's off by about `error` pixels."""
    random = np.random.default_rng(seed)
    y, x = np.indices(SHAPE, np.float32)

    def draw(ellipse: np.ndarray, error: float) -> np.ndarray:
        row, column, a, b = (ellipse + random.normal(0, error, 4)).tolist()
        u, v = (x - column) / a, (y - row) / b
        return np.hypot(u, v) <= 1 + 0.01 * np.sin(7 * np.arctan2(v, u) + random.uniform(0, 6))

    ellipses = random.uniform([250, 340, 150, 120], [300, 420, 270, 200], (count, 4))
    return [(draw(ellipse, error), [draw(ellipse, 2.0) for _ in range(6)]) for ellipse in ellipses]


def organs(seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A result and a truth, each five ellipsoids of different sizes."""
    random = np.random.default_rng(seed)
    places = np.ogrid[tuple(map(slice, VOLUME))]
    centers = [(64, 80, 80), (60, 180, 70), (70, 180, 180), (40, 70, 190), (100, 100, 190)]
    radii = [(50, 60, 55), (35, 35, 40), (40, 45, 45), (22, 30, 28), (12, 15, 18)]
    volumes = np.zeros((2, *VOLUME), np.uint8)
    for volume in volumes:
        for label, center, radius in zip(LABELS, centers, radii, strict=True):
            axes = zip(places, random.normal(center, 1.5), random.normal(radius, 1.5), strict=True)
            volume[sum(((place - middle) / half) ** 2 for place, middle, half in axes) <= 1] = label
    return volumes[0], volumes[1]


def noise(shape: tuple[int, ...], share: float = 0.5) -> np.ndarray:
    return np.random.default_rng(1).random(shape, np.float32) < share


def images(count: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(2)
    truth = random.random((count, 512, 512), np.float32)
    return truth + 1e-3 * random.standard_normal(truth.shape, np.float32), truth


def write_heads(cases: list[tuple[np.ndarray, list[np.ndarray]]], folder: Path) -> tuple[Path, Path]:
    reference, submission = folder / "heads", folder / "masks"

    def save(mask: np.ndarray, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mask * np.uint8(255)).save(path)

    for case, (result, truths) in enumerate(cases):
        save(result, submission / f"case{case}.png")
        for index, truth in enumerate(truths):
            save(truth, reference / f"masks/rater{index // 2}/{index % 2}/case{case}.png")
    rows = "".join(f"case{case},{SPACING[0]},{SPACING[1]}\n" for case in range(len(cases)))
    (reference / "cases.csv").write_text(f"case,row_mm,column_mm\n{rows}")
    (reference / "task.toml").write_text('kind = "segmentation"\n')
    return reference, submission


def write_stack(images: np.ndarray, times: int, path: Path, dtype: str, fortran: bool = False) -> Path:
    """The images, repeated, without holding the whole stack."""
    shape = (len(images) * times, *images.shape[1:])
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": fortran, "shape": shape})
        pieces = (np.tile(column, times) for column in images.T) if fortran else [*images] * times
        file.writelines(piece.astype(dtype).tobytes() for piece in pieces)
    return path
