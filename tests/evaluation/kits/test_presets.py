import subprocess
import sys
import tomllib
from datetime import UTC, datetime

import pytest

from evaluation.kits import presets

START = datetime(2030, 3, 4, tzinfo=UTC)


def written(slug, folder, schedule, **options):
    presets.write_bundle(slug, folder, schedule, **options)
    return tomllib.loads((folder / "challenge.toml").read_text())


@pytest.mark.parametrize(
    ("slug", "tasks"),
    [
        ("sparse-view-ct", ["reconstruction"]),
        ("fetal-ultrasound", ["head", "femur", "abdomen", "whole-fetus"]),
    ],
)
def test_every_task_has_a_public_validation_and_a_blind_test(slug, tasks, tmp_path):
    challenge = written(slug, tmp_path, presets.Schedule.staged(START))
    assert (challenge["slug"], challenge["title"]) == (slug, presets.titles()[slug])
    assert [task["slug"] for task in challenge["tasks"]] == tasks
    assert "datasets" not in challenge
    for name in [challenge["terms"], *(page["file"] for page in challenge["pages"])]:
        assert (tmp_path / name).read_text(encoding="utf-8")
    for task in challenge["tasks"]:
        validation, test = task["phases"]
        assert (validation["board_audience"], validation["own_scores"]) == ("public", "at_once")
        assert (test["board_audience"], test["own_scores"]) == ("organizers", "at_publication")
        assert (test["max_submissions"], test["note_required"]) == (1, True)
        assert validation["board_closes_at"] == test["opens_at"] == datetime(2030, 5, 6, tzinfo=UTC)
        assert "reference" not in validation | test


def test_a_notice_heads_the_overview_only(tmp_path):
    challenge = written(presets.CT, tmp_path, presets.Schedule.all_open(START), notice="Scaled down.")
    texts = [(tmp_path / page["file"]).read_text(encoding="utf-8") for page in challenge["pages"]]
    assert [text.startswith("> Scaled down.") for text in texts] == [True, False, False, False]


def test_a_start_without_a_zone_is_refused(tmp_path):
    with pytest.raises(ValueError, match="time zone"):
        presets.write_bundle(presets.CT, tmp_path, presets.Schedule.staged(START.replace(tzinfo=None)))


def test_presets_load_without_numpy():
    code = "import sys, evaluation.kits.presets; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
