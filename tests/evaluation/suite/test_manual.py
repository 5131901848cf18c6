"""The examples in docs/plug-ins.md run as they are printed."""

import re
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

from evaluation import open_reference
from evaluation.formats.archives import open_files
from evaluation.ranking.rule import Rule
from evaluation.setup.survey import offer_of, write_reference
from evaluation.suite import CHECKS
from tests.evaluation.files import folder
from tests.support.plug_ins import install

PAGE = (Path(__file__).parents[3] / "docs/plug-ins.md").read_text()
BLOCKS = re.findall(r"^```\w+\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
FLAWED = "case,count\na,13\nb,0\nc,27\nd,7"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Each block after the entry point's starts with the name of its file."""
    files = {}
    for block in BLOCKS[1:]:
        name = block.splitlines()[0].removeprefix("# ")
        files[name] = files.get(name, "") + block
    folder(tmp_path, files)
    points = tomllib.loads(BLOCKS[0])["project"]["entry-points"]["challenge_platform.evaluators"]
    ((kind, target),) = points.items()
    yield lambda name: install(monkeypatch, tmp_path, kind, target.replace("CellCount", name))
    sys.modules.pop("cell_count", None)


@pytest.mark.parametrize("name", ["CellCount", "WithRmse", "WithPlot", "WithSetup"])
def test_each_step_passes_the_suite(installed, tmp_path, name):
    installed(name)
    runpy.run_path(tmp_path / "test_cell_count.py")["test_it_passes_the_suite"]()


def test_an_organizer_s_table_and_the_protocol_make_a_reference(installed, tmp_path):
    installed("WithSetup")
    folder(tmp_path, {"slides.csv": "Image,Cells\na,10\nb,0\nc,31\nd,7", "entry.csv": FLAWED})
    upload = open_files(tmp_path / "slides.csv")
    guesses = {question.key: question.default for question in offer_of("cell-count", upload).questions}
    write_reference(upload, {"kind": "cell-count", "protocol": "cells-2030"}, guesses, tmp_path / "made.zip")
    evaluator = open_reference(tmp_path / "made.zip")
    assert evaluator.score(tmp_path / "entry.csv").scores == {"mae": 7 / 4, "rmse": 5 / 2}
    assert Rule().resolve(evaluator.describe()).metrics == ["rmse"]


def test_the_page_lists_every_check():
    table = PAGE[PAGE.index("| Check |") :]
    assert re.findall(r"^\| `(\w+)`", table, re.MULTILINE) == [check.__name__ for check in CHECKS]
