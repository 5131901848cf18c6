"""The same metrics, as a careful user of each other library would compute them.

As a script, `python -m benchmarks.scoring.peers REFERENCE SUBMISSION` scores PNG files with surface-distance.
"""

import csv
import sys
from pathlib import Path

import numpy as np


def overlaps(result: np.ndarray, truth: np.ndarray) -> list[float]:
    both, found, true = np.count_nonzero(result & truth), np.count_nonzero(result), np.count_nonzero(truth)
    either = found + true - both
    return [
        both / either,
        both / true,
        (truth.size - either) / (truth.size - true),
        2 * both / (found + true),
    ]


def pooled(there: np.ndarray, back: np.ndarray) -> list[float]:
    distances = np.concatenate((there, back))
    return [distances.max(), distances.mean(), np.sqrt(np.mean(distances**2))]


def with_surface_distance(result: np.ndarray, truth: np.ndarray, spacing: tuple[float, ...]) -> list[float]:
    from surface_distance import compute_surface_distances

    found = compute_surface_distances(truth, result, spacing)
    return overlaps(result, truth) + pooled(found["distances_gt_to_pred"], found["distances_pred_to_gt"])


def with_medpy(result: np.ndarray, truth: np.ndarray, spacing: tuple[float, ...]) -> list[float]:
    """Its distances are computed once for all three metrics, which its public functions do not do."""
    from medpy.metric import binary

    distances = vars(binary)["__surface_distances"]
    return overlaps(result, truth) + pooled(
        distances(result, truth, spacing), distances(truth, result, spacing)
    )


def with_simpleitk(result: np.ndarray, truth: np.ndarray, spacing: tuple[float, ...]) -> list[float]:
    import SimpleITK as sitk

    maps, contours = [], []
    for mask in (result, truth):
        image = sitk.GetImageFromArray(mask.view(np.uint8))
        image.SetSpacing(spacing[::-1])
        distance = sitk.SignedMaurerDistanceMap(image, squaredDistance=False, useImageSpacing=True)
        maps.append(sitk.GetArrayFromImage(distance))
        contours.append(sitk.GetArrayFromImage(sitk.LabelContour(image)) != 0)
    return overlaps(result, truth) + pooled(np.abs(maps[0][contours[1]]), np.abs(maps[1][contours[0]]))


PEERS = {"surface-distance": with_surface_distance, "SimpleITK": with_simpleitk, "MedPy": with_medpy}


def with_uniform_filter(results: np.ndarray, truths: np.ndarray) -> tuple[float, float]:
    from scipy.ndimage import uniform_filter

    errors, worst = [], 0.0
    for result, truth in zip(results, truths, strict=True):
        squares = np.subtract(result, truth, dtype=np.float64) ** 2
        errors.append(np.sqrt(squares.mean()))
        worst = max(worst, uniform_filter(squares, 25)[12:-12, 12:-12].max())
    return float(np.mean(errors)), float(np.sqrt(worst))


def score_files(reference: Path, submission: Path) -> None:
    from PIL import Image

    scores = []
    for row in csv.DictReader((reference / "cases.csv").read_text().splitlines()):
        name, spacing = f"{row['case']}.png", (float(row["row_mm"]), float(row["column_mm"]))
        result = np.asarray(Image.open(submission / name)) > 0
        truths = (np.asarray(Image.open(path)) > 0 for path in reference.glob(f"masks/*/*/{name}"))
        scores.append(np.mean([with_surface_distance(result, truth, spacing) for truth in truths], axis=0))
    print(np.mean(scores, axis=0))


if __name__ == "__main__":
    score_files(Path(sys.argv[1]), Path(sys.argv[2]))
