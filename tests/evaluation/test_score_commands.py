import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from challenge_platform.interfaces.cli import main
from tests.evaluation.files import Task, blob, encoded, folder, result_files
from tests.evaluation.kinds.test_segmentation import PROTOCOL, REPORTED


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def task(tmp_path):
    return Task(tmp_path, PROTOCOL)


def test_score_prints_tables_or_json(task, tmp_path):
    expected = task.score(result_files() | REPORTED | {"case1.png": encoded(blob() & False)})
    as_json = run("score", tmp_path / "reference", tmp_path / "upload", "--json")
    assert json.loads(as_json.stdout) == expected.model_dump(mode="json")
    assert "Warning: case1.png: The result is blank." in as_json.stderr
    tables = run("score", tmp_path / "reference", tmp_path / "upload").stdout
    for part in (
        "3 cases",
        "Without",
        f"{expected.scores_without_failures['dice']:#.5g}",
        "Precision (Jaccard)",
        f"{expected.scores['dice']:#.5g}",
        "worst values: case1",
        "By weeks",
        "Bias",
    ):
        assert part in tables


def test_a_refusal_goes_to_standard_error(task, tmp_path):
    outcome = run("score", tmp_path / "reference", task.upload({"case1.png": b"x"}), "--json")
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert outcome.stderr.startswith("The submission was refused:\n- No file for 2 cases")


def test_a_faulty_reference_is_named_as_such(task, tmp_path):
    reference = folder(tmp_path / "reference", {"masks/b/1/case2.png": b"broken"})
    outcome = run("score", reference, task.upload(result_files()))
    assert outcome.exit_code == 1 and outcome.stderr.startswith("The reference cannot be used:\n- masks/b")


@pytest.mark.parametrize("source", ["format.json", "reference"])
def test_check_needs_only_the_format(task, tmp_path, source):
    (tmp_path / "format.json").write_text(task.format.model_dump_json())
    good = run("check", tmp_path / source, task.upload(result_files() | REPORTED))
    assert (good.exit_code, good.stdout) == (0, "The submission is well formed: 3 cases.\n")
    bad = run("check", tmp_path / source, task.upload(result_files()))
    assert bad.exit_code == 1 and "measurements.csv" in bad.stderr


@pytest.mark.parametrize(
    "text", ["<html>Sign in</html>", "{}", '{"kind":"segmentation","options":{},"cases":["a"]}']
)
def test_check_refuses_what_is_no_format(task, tmp_path, text):
    (tmp_path / "format.json").write_text(text)
    outcome = run("check", tmp_path / "format.json", task.upload(result_files()))
    assert outcome.exit_code == 1 and "not the format.json" in outcome.stderr


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_each_use_loads_only_what_it_needs(task, tmp_path):
    assert "numpy" not in loaded_by(
        "import evaluation, evaluation.results, evaluation.views, challenge_platform.interfaces.cli"
    )
    arguments = ["score", str(tmp_path / "reference"), str(task.upload(result_files() | REPORTED))]
    loaded = loaded_by(
        f"from challenge_platform.interfaces.cli import main\nmain({arguments}, standalone_mode=False)"
    )
    assert "numpy" in loaded and not loaded & {"django", "scipy", "pydicom"}
