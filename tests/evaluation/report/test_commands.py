"""`rank` and `verify` as users run them, with the built-in evaluators."""

import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from challenge_platform.interfaces.cli.commands.ranking import rank, verify
from evaluation.ranking.rule import SCHEMES, TIES
from evaluation.ranking.snapshot import Publication
from tests.evaluation.ranking.fields import NOW, contender, snapshot
from tests.evaluation.report.test_report import compiled, needs_latex

REAL = Path(os.environ.get("REAL_DATA_DIR", ""))
needs_real_data = pytest.mark.skipif(not os.environ.get("REAL_DATA_DIR"), reason="REAL_DATA_DIR is not set")


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def ranking(*arguments):
    outcome = run(rank, *arguments, "--json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)["ranking"]


def report(folder, *arguments):
    outcome = run(rank, *arguments, "--report", folder / "paper")
    assert outcome.exit_code == 0, outcome.output
    zipfile.ZipFile(folder / "paper/report.zip").extractall(folder / "paper")
    return folder / "paper"


def table(paper, name):
    return list(csv.DictReader(io.StringIO((paper / f"tables/{name}.csv").read_text("utf-8-sig"))))


@pytest.fixture
def ct(tmp_path):
    """`even` is off by 0.01 everywhere. `spot` has the lower RMSE, 0.009375, but all in one ROI."""
    truth = np.random.default_rng(0).random((3, 80, 80))
    (tmp_path / "reference").mkdir()
    (tmp_path / "reference/task.toml").write_text('kind = "reconstruction"')
    np.save(tmp_path / "reference/truth.npy", truth)
    spot = truth.copy()
    spot[:, 10:35, 20:45] += np.array([0.02, 0.04, 0.03])[:, None, None]
    np.save(tmp_path / "spot.v1.npy", spot)
    np.save(tmp_path / "even.npy", truth + 0.01)
    np.save(tmp_path / "zeros.npy", 0 * truth)
    return tmp_path / "reference", tmp_path / "even.npy", tmp_path / "spot.v1.npy"


@pytest.fixture(scope="module")
def masks(tmp_path_factory):
    """Two raters, twice each. `blanker` is the better method on five cases, and leaves the sixth blank."""
    folder = tmp_path_factory.mktemp("masks")
    cases = [f"case{n}" for n in range(6)]

    def draw(path, grow, blank=()):
        (folder / path).mkdir(parents=True)
        for n, case in enumerate(cases):
            mask = np.zeros((40, 50), dtype=bool)
            mask[10 : 20 + n + grow, 10:30] = case not in blank
            Image.fromarray(mask).save(folder / path / f"{case}.png")

    lines = ["case,rater,repeat,FL"]
    for rater, repeat, grow in ("a", 1, 0), ("a", 2, 1), ("b", 1, 1), ("b", 2, 2):
        draw(f"reference/masks/{rater}/{repeat}", grow)
        lines += [f"{case},{rater},{repeat},{30 + n + grow}" for n, case in enumerate(cases)]
    (folder / "reference/measurements.csv").write_text("\n".join(lines))
    (folder / "reference/task.toml").write_text('kind = "segmentation"\nmeasurements = ["FL"]')
    rows = [f"{case},0.5,{['high', 'low'][n % 2]}" for n, case in enumerate(cases)]
    (folder / "reference/cases.csv").write_text("\n".join(["case,pixel_mm,quality", *rows]))
    for name, grow, blank in ("blanker", 1, ["case5"]), ("A&B_50%", 3, []), ("nothing", 0, cases):
        draw(name, grow, blank)
        rows = [f"{case},{30 + n + grow}" for n, case in enumerate(cases)]
        (folder / name / "measurements.csv").write_text("\n".join(["case,FL", *rows]))
    return folder / "reference", folder / "blanker", folder / "A&B_50%", folder / "nothing"


@pytest.fixture(scope="module")
def paper(masks, tmp_path_factory):
    return report(tmp_path_factory.mktemp("paper"), *masks)


def test_rank_prints_json_best_first(ct):
    rows = ranking(*ct)
    assert [(row["name"], row["rank"]) for row in rows] == [("spot.v1", 1), ("even", 2)]
    assert [row["score"] for row in rows] == pytest.approx([0.03 * 25 / 80, 0.01])


def test_rule_options(ct):
    assert [(row["name"], row["tie_break"]) for row in ranking(*ct, "--tolerance", 0.1)] == [
        ("even", "worst_roi_rmse"),
        ("spot.v1", "worst_roi_rmse"),
    ]
    assert [row["rank"] for row in ranking(*ct, "--tolerance", 0.1, "--tie-breaker", "none")] == [1, 1]
    assert ranking(*ct, "--metric", "worst_roi_rmse")[0]["name"] == "even"
    usage = run(rank, "--help").stdout
    assert f"--scheme [{'|'.join(SCHEMES)}]" in usage
    assert f"--ties [{'|'.join(TIES)}]" in usage


def test_the_table_names_the_rule_the_tie_break_and_the_baseline(ct, tmp_path):
    zeros = tmp_path / "zeros.npy"
    lines = run(rank, *ct, zeros, "--baseline", zeros, "--tolerance", 0.1).stdout.splitlines()
    assert lines[2].split()[:3] == ["1", "even", "0.01000"] and "Tie broken by Worst ROI RMSE" in lines[2]
    assert lines[4].split()[:2] == ["–", "zeros"] and "Baseline" in lines[4]
    assert "within 10% of its score" in " ".join(" ".join(lines).split())


def test_files_with_one_name_are_told_apart(ct, tmp_path):
    (tmp_path / "other").mkdir()
    twin = ct[2].rename(tmp_path / "other/even.npy")
    assert [row["name"] for row in ranking(*ct[:2], twin)] == [str(twin), str(ct[1])]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--metric", "dice"], 1, "expected one of rmse, worst_roi_rmse, found dice"),
        (["--tolerance", "15"], 2, "tolerance: Input should be less than 1"),
        (["--tolerance", "0.1", "--ties", "exact"], 2, "a tolerance has no effect"),
    ],
)
def test_a_bad_rule_is_explained(ct, options, code, message):
    outcome = run(rank, *ct, *options)
    assert outcome.exit_code == code and message in outcome.stderr


def test_every_refused_submission_is_named_and_nothing_is_ranked(ct):
    np.save(ct[1], np.zeros((3, 8, 8)))
    ct[2].write_bytes(b"")
    outcome = run(rank, *ct)
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert str(ct[1]) in outcome.stderr and str(ct[2]) in outcome.stderr


def test_rank_loads_neither_django_nor_matplotlib(ct):
    code = (
        "import sys; from challenge_platform.interfaces.cli import main; main(standalone_mode=False);"
        "sys.exit('django' in sys.modules or 'matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, "rank", *ct], capture_output=True).returncode == 0


def test_the_ct_report_locates_each_worst_roi(ct, tmp_path):
    paper = report(tmp_path, *ct)
    spot = table(paper, "worst-roi")[0]
    assert (spot["Team"], spot["Case"], spot["Row"], spot["Column"]) == ("spot.v1", "1", "10", "20")
    assert float(spot["Worst ROI RMSE"]) == pytest.approx(0.04)
    assert len(list(paper.glob("pictures/worst-roi-*.png"))) == 2
    assert "any 25×25 pixel region" in (paper / "report.html").read_text("utf-8")


def test_blanking_earns_neither_a_rank_nor_a_mark(paper):
    assert [row["Team"] for row in table(paper, "ranking")] == ["A&B_50%", "blanker", "nothing"]
    honest, blanker, _ = table(paper, "metrics")
    assert float(blanker["Dice (%) mean"]) > float(honest["Dice (%) mean"])
    marked = [line for line in (paper / "tables/metrics.tex").read_text().splitlines() if "boldmath" in line]
    assert len(marked) == 1 and marked[0].startswith(r"A\&B")
    assert table(paper, "failures")[0] == {"Team": "blanker", "Failures": "1", "Cases": "case5"}


def test_the_segmentation_report_has_the_papers_tables(paper):
    assert [row["Rater"] for row in table(paper, "intra-observer-delineations")] == ["a", "b"]
    assert float(table(paper, "inter-observer-measurements")[0]["FL (mm) bias"]) == -1
    honest = table(paper, "bland-altman-1-fl")[0]
    assert [float(honest[f"{who} bias"]) for who in ("a", "b", "All experts")] == [-2.5, -1.5, -2]
    assert list(table(paper, "by-stratum-1-quality")[0])[1::3] == ["low mean", "high mean"]
    extremes = table(paper, "best-and-poorest")[0]
    assert (extremes["Best case"], extremes["Poorest case"]) == ("case5", "case0")
    pictures = [path.name.split("-")[0] for path in sorted(paper.glob("pictures/*.png"))]
    assert pictures == ["best"] * 2 + ["failed"] * (1 + 6) + ["poorest"] * 2


@needs_latex
def test_the_segmentation_report_compiles(paper):
    text, log = compiled(paper)
    assert "Inter-observer variability" in text and "Overfull" not in log and "Float too large" not in log


@needs_real_data
@pytest.mark.parametrize("name", ["hc18", "lidc"])
def test_the_report_of_real_data_has_the_expected_scores(name, tmp_path):
    expected = json.loads((REAL / name / "expected.json").read_text())
    paper = report(tmp_path, REAL / name / "reference", REAL / name / "submission.zip")
    assert float(table(paper, "metrics")[0]["Dice (%) mean"]) == pytest.approx(
        expected["scores"]["dice"], 1e-9
    )
    scored, failed = len(expected["cases"]), len(expected["failures"])
    ranked = expected["scores"]["dice"] * scored / (scored + failed)
    assert float(table(paper, "ranking")[0]["Dice (%)"]) == pytest.approx(ranked, 1e-9)


def test_verify(tmp_path):
    entries = [contender("[red]Test\x1b[2J team", [90, 80]), contender("Other test team", [70, 60])]
    publication = Publication.of(snapshot(entries), version=1, published_at=NOW)
    file = tmp_path / "publication.json"
    file.write_text(publication.model_dump_json())
    outcome = run(verify, file)
    assert (
        outcome.exit_code == 0 and "Verified" in outcome.stdout and publication.content_hash in outcome.stdout
    )
    assert "[red]Test?[2J team" in outcome.stdout

    file.write_text(publication.model_dump_json().replace('"rank":2', '"rank":1'))
    outcome = run(verify, file)
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert "does not match its hash" in outcome.stderr and "Other test team" in outcome.stderr


def test_rank_passes_on_what_is_doubtful_in_the_reference(tmp_path):
    reference, entry = tmp_path / "reference", tmp_path / "entry"
    for folder, cases in [(reference / "masks/R1", "ab"), (reference / "masks/R2", "a"), (entry, "ab")]:
        folder.mkdir(parents=True)
        for case in cases:
            np.save(folder / f"{case}.npy", np.pad(np.ones((4, 4), np.uint8), 6))
    (reference / "task.toml").write_text('kind = "segmentation"')
    (reference / "cases.csv").write_text("case,pixel_mm\na,1\nb,1")
    ran = run(rank, reference, entry)
    assert ran.exit_code == 0
    assert "Warning about the reference" in ran.stderr and "R2" in ran.stderr
