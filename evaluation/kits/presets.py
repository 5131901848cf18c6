"""Two ready-made challenges: their texts, tasks and calendar, without any data.

The words are in `texts/<slug>/`. Nothing here imports NumPy, so the site can offer presets cheaply.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import tomli_w

TEXTS = Path(__file__).parent / "texts"
CT = "sparse-view-ct"
ULTRASOUND = "fetal-ultrasound"
PHASES = ("validation", "test")


@dataclass(frozen=True)
class Schedule:
    """When each part's data comes out and its phase opens. The test phase ends the challenge."""

    training: datetime
    validation: datetime
    test: datetime
    validation_closes: datetime | None = None
    test_closes: datetime | None = None

    @classmethod
    def staged(cls, start: datetime) -> "Schedule":
        """Two weeks of training, seven of validation, then two for the test with the board hidden."""
        validation, test, end = (start + timedelta(weeks=weeks) for weeks in (2, 9, 11))
        return cls(start, validation, test, validation_closes=test, test_closes=end)

    @classmethod
    def all_open(cls, start: datetime) -> "Schedule":
        """Everything is out from the start, and nothing closes."""
        return cls(start, start, start)


@dataclass(frozen=True)
class Dataset:
    """One file for teams to download."""

    file: Path
    part: str  # training, validation or test
    description: str


def titles() -> dict[str, str]:
    """The title of each preset, by its slug."""
    return {slug: _settings(slug)["title"] for slug in (CT, ULTRASOUND)}


def reference_folder(bundle: Path, task: str, phase: str) -> Path:
    return bundle / "references" / task / phase


def write_bundle(
    slug: str, folder: Path, schedule: Schedule, datasets: Sequence[Dataset] = (), notice: str = ""
) -> None:
    """Write a preset's challenge.toml, terms and pages. A `notice` goes at the top of the overview.

    A phase gets a reference if there is one in its `reference_folder`.
    """
    if schedule.training.utcoffset() is None:
        raise ValueError("The start needs a time zone.")
    challenge = _settings(slug)
    overview = challenge["pages"][0]["file"]
    for name in [challenge["terms"], *(page["file"] for page in challenge["pages"])]:
        text = (TEXTS / slug / name).read_text(encoding="utf-8")
        if notice and name == overview:
            text = f"> {notice}\n\n{text}"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")

    for task in challenge["tasks"]:
        task["phases"] = _phases(schedule)
        for phase in task["phases"]:
            reference = reference_folder(folder, task["slug"], phase["slug"])
            if reference.exists():
                phase["reference"] = reference.relative_to(folder).as_posix()
    if datasets:
        challenge["datasets"] = [
            {
                "file": dataset.file.relative_to(folder).as_posix(),
                "group": dataset.part.capitalize(),
                "description": dataset.description,
                "release_at": getattr(schedule, dataset.part),
            }
            for dataset in datasets
        ]
    (folder / "challenge.toml").write_text(tomli_w.dumps(challenge), encoding="utf-8")


def _settings(slug: str) -> dict[str, Any]:
    return tomllib.loads((TEXTS / slug / "challenge.toml").read_text(encoding="utf-8"))


def _phases(schedule: Schedule) -> list[dict[str, Any]]:
    validation = {
        "slug": "validation",
        "title": "Validation",
        "opens_at": schedule.validation,
        "closes_at": schedule.validation_closes,
        "board_opens_at": schedule.training,
        "board_closes_at": schedule.validation_closes,
        "board_audience": "public",
        "own_scores": "at_once",
        "max_submissions": 0,
        "max_per_day": 5,
        "counts": "best",
    }
    test = {
        "slug": "test",
        "title": "Test",
        "opens_at": schedule.test,
        "closes_at": schedule.test_closes,
        "board_audience": "organizers",
        "own_scores": "at_publication",
        "max_submissions": 1,
        "note_required": True,
    }
    return [{key: value for key, value in phase.items() if value is not None} for phase in (validation, test)]
