"""The worked example, installed by pip and then used by the real commands and the site."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from django.core.files.base import ContentFile
from scipy import stats

from challenge_platform.plumbing.jobs.models import Job
from challenge_platform.submissions import services
from evaluation.ranking.verify import verify
from evaluation.samples import csv_text
from tests.evaluation.files import Task, folder, reference_refusal
from tests.support import boards, make
from tests.support.results import release_reference

EXAMPLE = Path(__file__).parents[3] / "examples/survival"
OWN_TEST = runpy.run_path(EXAMPLE / "test_survival.py")
SAMPLE = OWN_TEST["SAMPLE"]
PERFECT = SAMPLE.perfect["risks.csv"].encode()
FLAWED = SAMPLE.flawed["risks.csv"].encode()


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    target = tmp_path_factory.mktemp("site-packages")
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, EXAMPLE], check=True)
    return target


@pytest.fixture(autouse=True)
def installed(packages, monkeypatch):
    monkeypatch.syspath_prepend(packages)


def test_it_passes_the_suite():
    OWN_TEST["test_it_passes_the_suite"]()


def test_with_censoring_and_ties_it_agrees_with_lifelines(tmp_path):
    result = Task(tmp_path, SAMPLE.reference).score(FLAWED)
    hospitals = result.strata["hospital"]
    # From lifelines.utils.concordance_index, version 0.30.3.
    assert result.scores["concordance"] == pytest.approx(0.7777777777777778)
    assert hospitals["A"]["concordance"].mean == pytest.approx(0.7142857142857143)
    assert hospitals["B"]["concordance"].mean == pytest.approx(0.7333333333333333)


def test_without_censoring_it_is_somers_d_on_another_scale(tmp_path):
    times, risks = np.random.default_rng(0).integers(1, 15, (2, 60))
    truth = csv_text("case,time,event", zip(range(60), times, [1] * 60, strict=True))
    task = Task(tmp_path, {"task.toml": 'kind = "survival"', "truth.csv": truth})
    result = task.score(csv_text("case,risk", enumerate(risks)).encode())
    assert result.scores["concordance"] == pytest.approx((1 + stats.somersd(times, -risks).statistic) / 2)


@pytest.mark.parametrize(
    "rows, cause",
    [
        ([("a", 1, 2), ("b", 2, 0)], "must be 0 or 1"),
        ([("a", 1, 0), ("b", 2, 1)], "nothing to rank by"),
        ([(number, number, 1) for number in range(3001)], "too many cases"),
    ],
)
def test_a_reference_that_cannot_rank_is_refused(tmp_path, rows, cause):
    files = {"task.toml": 'kind = "survival"', "truth.csv": csv_text("case,time,event", rows)}
    assert cause in reference_refusal(tmp_path, files)


def test_it_is_ranked_and_reported(packages, tmp_path):
    folder(tmp_path / "reference", SAMPLE.reference)
    folder(tmp_path, {"flawed.csv": FLAWED, "perfect.csv": PERFECT})
    command = ["rank", "reference", "flawed.csv", "perfect.csv", "--json", "--report", "out"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [packages, EXAMPLE.parents[1]]))}
    output = subprocess.check_output(
        [sys.executable, "-m", "challenge_platform", *command], cwd=tmp_path, env=environment
    )
    ranks = {row["name"]: row["rank"] for row in json.loads(output)["ranking"]}
    assert ranks == {"perfect": 1, "flawed": 2}
    assert "C-index" in (tmp_path / "out/report.html").read_text()


@pytest.mark.django_db
def test_it_gets_the_site_s_pages_and_keeps_its_truth(signed_in, tmp_path):
    phase = make.phase(reference=make.zipped(SAMPLE.reference), **make.OPEN_BOARD)
    address = phase.get_absolute_url()
    organizer = signed_in(make.organizer(phase.challenge))
    reference = f"{phase.challenge.get_absolute_url()}manage/references/task/{phase.slug}/"
    assert "In force: 12 cases of survival" in organizer.get(reference).text

    team = make.team(phase.challenge, "Flawed")
    member = signed_in(team.captain)
    assert member.get(address + "example/").getvalue().startswith(b"case,risk")
    worded = FLAWED.replace(b"a,9", b"a,high")
    refused = services.upload(team.captain, phase, ContentFile(worded, "risks.csv"))
    make.run_jobs()
    assert "not a number" in member.get(refused.get_absolute_url()).text

    entry = make.submission(phase, team, file=ContentFile(FLAWED, "risks.csv"))
    make.submission(phase, make.team(phase.challenge, "Perfect"), file=ContentFile(PERFECT, "risks.csv"))
    result = entry.get_absolute_url() + "result/"
    assert boards.ranks(phase) == [(1, "Perfect"), (2, "Flawed")]
    for page in (boards.address(phase), result):
        text = member.get(page).text
        assert "C-index" in text and re.search(r"0\.77?78\b", text)
    for page in (address, result, result + "cases.csv"):
        assert organizer.get(page).status_code == 200

    told = member.get(f"/api/v1{result}").json()
    assert told["scores"] == {"concordance": 0.7778}
    assert not told["observations"] and not told["strata"]
    assert organizer.get(f"/api/v1{result}").json()["observations"]["time"] == OWN_TEST["TIMES"]

    boards.publish(phase)
    version = boards.address(phase, "versions/1/")
    assert b"C-index" in organizer.get(version + "report/").getvalue()
    publication = member.get(version + "publication.json").getvalue()
    assert b'"event"' not in publication
    assert member.get(version + "observations.jsonl").status_code == 403
    release_reference(phase)
    observations = member.get(version + "observations.jsonl").getvalue()
    folder(tmp_path, {"publication.json": publication, "observations.jsonl": observations})
    assert verify(tmp_path / "publication.json", tmp_path / "observations.jsonl").problems == []
    assert not Job.objects.exclude(error="").exists()
