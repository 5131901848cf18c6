"""Simulated ultrasound cases, as references and as a complete challenge bundle."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import tomli_w

from .. import presets
from ..presets import Dataset, Schedule
from ..seeds import stream
from ..workers import Workers
from .dicom import as_dicom
from .encoding import add_to_zip, as_csv, as_png
from .probe import QUALITIES
from .raters import RATERS, REPEATS
from .tasks import TASKS


@dataclass
class Case:
    files: dict[str, bytes]  # by their paths in a reference
    strata: list[object]  # its row of cases.csv
    measurements: list[list[object]]  # its rows of measurements.csv


class Simulation:
    def __init__(self, seed: str, workers: Workers) -> None:
        self.seed = seed
        self.workers = workers

    def write_training(self, folder: Path, cases: int) -> None:
        """One reference for each task."""
        self.workers.expect(len(TASKS) * cases)
        for task in TASKS:
            for name, content in self._reference(task, "training", cases):
                _write(folder / task / name, content)

    def write_bundle(
        self, folder: Path, cases: int, test_cases: int, schedule: Schedule, notice: str = ""
    ) -> None:
        """For each task, `cases` to train on, and `test_cases` a phase, of which teams get the images."""
        counts = {"training": cases} | dict.fromkeys(presets.PHASES, test_cases)
        self.workers.expect(len(TASKS) * sum(counts.values()))
        datasets = []
        for part, count in counts.items():
            is_open = part == "training"
            (folder / "data" / part).mkdir(parents=True)
            for task in TASKS:
                extras = ", with every rater's outlines and measurements" if is_open else ""
                description = f"{count:,} simulated {task} images in DICOM{extras}"
                datasets.append(Dataset(folder / "data" / part / f"{task}_{part}.zip", part, description))
                with ZipFile(datasets[-1].file, "w") as archive:
                    for name, content in self._reference(task, part, count):
                        if is_open or name.startswith("images/"):
                            add_to_zip(archive, name, content)
                        if not is_open:
                            _write(presets.reference_folder(folder, task, part) / name, content)
        presets.write_bundle(presets.ULTRASOUND, folder, schedule, datasets, notice)

    def _reference(self, task: str, part: str, cases: int) -> Iterator[tuple[str, bytes]]:
        """The path and content of each of its files."""
        names = TASKS[task].measurements
        strata: list[list[object]] = [["case", "weeks", "quality"]]
        measurements: list[list[object]] = [["case", "rater", "repeat", *names]]
        for case in self.workers.map(partial(self._case, task, part), range(cases)):
            yield from case.files.items()
            strata.append(case.strata)
            measurements += case.measurements
        yield "task.toml", tomli_w.dumps({"protocol": TASKS[task].protocol}).encode()
        yield "cases.csv", as_csv(strata)
        yield "measurements.csv", as_csv(measurements)

    def _case(self, slug: str, part: str, number: int) -> Case:
        task = TASKS[slug]
        name = f"{slug}_{part}_{number + 1:03}"
        random = partial(stream, self.seed, "ultrasound", name)
        # Each three cases cover the ages and the grades, and each nine every pairing of them.
        weeks = task.weeks[number % len(task.weeks)]
        grade = list(QUALITIES)[(number + number // 3) % 3]

        scene, outline = task.view(random("anatomy"), weeks)
        image = scene.image(QUALITIES[grade], random("speckle"))
        case = Case({f"images/{name}.dcm": as_dicom(image, scene.pixel_mm)}, [name, weeks, grade], [])
        for rater in RATERS[: task.raters]:
            for repeat in range(1, REPEATS + 1):
                rng = random(rater.name, repeat)
                mask, values = rater.rate(
                    outline, scene.pixel_mm, QUALITIES[grade].doubt, task.measurements, rng
                )
                case.files[f"masks/{rater.name}/{repeat}/{name}.png"] = as_png(mask)
                case.measurements.append([name, rater.name, repeat, *(f"{mm:.1f}" for mm in values.values())])
        return case


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
