"""The worked example, installed by pip and then used by the real commands."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from evaluation import open_reference, write_example
from tests.evaluation.files import Task, folder

EXAMPLE = Path(__file__).parents[3] / "examples/classification"
REFERENCE = {
    "task.toml": 'kind = "classification"\nclasses = ["benign", "malignant"]',
    "truth.csv": "case,label\n1,benign\n2,benign\n3,benign\n4,malignant",
}
CAUTIOUS = "case,label\n1,benign\n2,benign\n3,benign\n4,benign"
BOLD = "Case;Label\n4;Malignant\n3;malignant\n2;malignant\n1;benign"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("site-packages")
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, EXAMPLE], check=True)
    return target


def test_it_is_checked_and_scored(installed, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(installed)
    task = Task(tmp_path, REFERENCE)
    assert task.score(BOLD.encode()).scores == pytest.approx({"accuracy": 50, "balanced_accuracy": 200 / 3})
    assert task.score(write_example(task.format, tmp_path).read_bytes()).scores["accuracy"] == 75
    refusal = task.refusal(b"case,label\n1,unsure")
    assert "not a class" in refusal and "No row for 3 cases" in refusal
    assert open_reference(tmp_path / "reference").view("1") is None


def test_it_is_ranked_and_reported(installed, tmp_path):
    folder(tmp_path / "reference", REFERENCE)
    folder(tmp_path, {"cautious.csv": CAUTIOUS, "bold.csv": BOLD})
    command = ["rank", "reference", "cautious.csv", "bold.csv", "--json", "--report", "out"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [installed, EXAMPLE.parents[1]]))}
    output = subprocess.check_output(
        [sys.executable, "-m", "challenge_platform", *command], cwd=tmp_path, env=environment
    )
    assert [(row["name"], row["rank"]) for row in json.loads(output)["ranking"]] == [
        ("bold", 1),
        ("cautious", 2),
    ]
    assert "Balanced accuracy" in (tmp_path / "out/report.html").read_text()
