"""The worked example, installed by pip and then used by the real commands and the site."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.files.base import ContentFile

from challenge_platform.plumbing.jobs.models import Job
from challenge_platform.submissions import services
from evaluation import open_reference, write_example
from tests.evaluation.files import Task, folder
from tests.support import boards, make

EXAMPLE = Path(__file__).parents[3] / "examples/classification"
REFERENCE = {
    "task.toml": 'kind = "classification"\nclasses = ["benign", "malignant"]',
    "truth.csv": "case,label\n4,malignant\n1,benign\n2,benign\n3,benign",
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


@pytest.mark.django_db
def test_it_gets_the_site_s_pages(installed, monkeypatch, signed_in):
    monkeypatch.syspath_prepend(installed)
    phase = make.phase(reference=make.zipped(REFERENCE), **make.OPEN_BOARD)
    address, organizer = phase.get_absolute_url(), signed_in(make.organizer(phase.challenge))
    reference = f"{phase.challenge.get_absolute_url()}manage/references/task/{phase.slug}/"
    assert "In force: 4 cases of classification" in organizer.get(reference).text

    bold, cautious = (make.team(phase.challenge, name) for name in ("Bold", "Cautious"))
    member = signed_in(bold.captain)
    assert member.get(address + "format.json").json()["cases"] == ["1", "2", "3", "4"]  # not by class
    assert member.get(address + "example/").getvalue().startswith(b"case,label")
    refused = services.upload(bold.captain, phase, ContentFile(b"case,label\n1,unsure", "labels.csv"))
    make.run_jobs()
    assert "not a class" in member.get(refused.get_absolute_url()).text

    entry = make.submission(phase, bold, file=ContentFile(BOLD.encode(), "labels.csv"))
    make.submission(phase, cautious, file=ContentFile(CAUTIOUS.encode(), "labels.csv"))
    assert boards.ranks(phase) == [(1, "Bold"), (2, "Cautious")]
    for page in (boards.address(phase), entry.get_absolute_url() + "result/"):
        text = member.get(page).text
        assert "Balanced accuracy" in text and "66.67" in text
    for page in (address, address + "cases/", entry.get_absolute_url() + "result/cases.csv"):
        assert organizer.get(page).status_code == 200

    boards.publish(phase)
    assert b"Balanced accuracy" in organizer.get(boards.address(phase, "versions/1/report/")).getvalue()
    assert not Job.objects.exclude(error="").exists()
