"""Simulated CT cases, as files for teams and as a complete challenge bundle."""

from pathlib import Path

import numpy as np
import tomli_w

from .. import presets
from ..presets import Dataset, Schedule
from ..seeds import stream
from ..workers import Workers
from .phantom import breast
from .scanner import SIZE, VIEWS, Scanner
from .stacks import write_stack

BATCH = 1000
TASK = "reconstruction"
OPTIONS = {"protocol": "aapm-sparse-view"}


class Simulation:
    """A smaller `size` has fewer views in proportion, so the problem stays as sparse."""

    def __init__(self, seed: str, workers: Workers, size: int = SIZE) -> None:
        self.seed = seed
        self.workers = workers
        # Sums in float32 would add noise of about the size of the best methods' errors.
        self.scanner = Scanner(size, size * VIEWS // SIZE, np.float64)

    def write_training(self, folder: Path, cases: int) -> None:
        self.workers.expect(cases)
        self._training(folder, cases)

    def write_bundle(
        self, folder: Path, cases: int, test_cases: int, schedule: Schedule, notice: str = ""
    ) -> None:
        """`cases` to train on, and `test_cases` for each phase, whose phantoms are only in its reference."""
        self.workers.expect(cases + len(presets.PHASES) * test_cases)
        datasets = self._training(folder / "data" / "training", cases)
        for phase in presets.PHASES:
            reference = presets.reference_folder(folder, TASK, phase)
            _, *scans = self._files(folder / "data" / phase, phase, phase, test_cases)
            self._write(phase, range(test_cases), reference / "truth.npy.gz", *(scan.file for scan in scans))
            (reference / "task.toml").write_text(tomli_w.dumps(OPTIONS), encoding="utf-8")
            datasets += scans
        presets.write_bundle(presets.CT, folder, schedule, datasets, notice)

    def _training(self, folder: Path, cases: int) -> list[Dataset]:
        datasets = []
        for batch, first in enumerate(range(0, cases, BATCH), start=1):
            numbers = range(first, min(first + BATCH, cases))
            files = self._files(folder, "training", f"batch{batch}", len(numbers))
            self._write("training", numbers, *(dataset.file for dataset in files))
            datasets += files
        return datasets

    def _files(self, folder: Path, part: str, name: str, cases: int) -> list[Dataset]:
        size = self.scanner.size
        views = self.scanner.views
        elements = self.scanner.elements
        contents = {
            "Phantom": f"phantoms of {size} × {size} pixels",
            "Sinogram": f"sinograms of {views} views × {elements} elements",
            f"FBP{views}": f"FBP images of {size} × {size} pixels",
        }
        return [
            Dataset(folder / f"{kind}_{name}.npy.gz", part, f"{cases:,} simulated {content}")
            for kind, content in contents.items()
        ]

    def _write(self, part: str, numbers: range, phantoms: Path, sinograms: Path, fbps: Path) -> None:
        scanner = self.scanner

        def simulate(number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            phantom = breast(stream(self.seed, "ct", part, number), scanner.size)
            # The FBP is of the sinogram as released, so it holds nothing that teams could not compute.
            sinogram = scanner.project(phantom).astype(np.float32)
            return phantom, sinogram, scanner.fbp(sinogram)

        images = len(numbers), scanner.size, scanner.size
        with (
            write_stack(phantoms, images) as add_phantom,
            write_stack(sinograms, (len(numbers), scanner.views, scanner.elements)) as add_sinogram,
            write_stack(fbps, images) as add_fbp,
        ):
            for phantom, sinogram, fbp in self.workers.map(simulate, numbers):
                add_phantom(phantom)
                add_sinogram(sinogram)
                add_fbp(fbp)
