"""A kind is one folder: no source or template outside it knows the kind."""

import ast
import re
from pathlib import Path

import pytest

from evaluation import Options
from evaluation.kinds import BUILT_IN, evaluator_class

ROOT = Path(__file__).parents[3]
EXEMPT = (
    "evaluation/kinds/*/**/*",
    "evaluation/kits/**/*",  # content: the two built-in challenges
    "challenge_platform/interfaces/demo/**/*",  # content too
    "challenge_platform/**/migrations/*",  # they know what earlier releases stored
    "evaluation/views.py",  # the two views that plug-ins import from there
)


def files(*patterns):
    return {path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()}


def names_in(source):
    """The strings, and each word of what it imports. Prose may speak of a reconstruction."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module or "").split(".")
        elif isinstance(node, ast.alias):
            yield from (word.lower() for word in re.findall("[A-Z]?[a-z]+", node.name))


@pytest.fixture(scope="module")
def sources():
    paths = files("evaluation/**/*.py", "challenge_platform/**/*.py") - files(*EXEMPT)
    return {str(path.relative_to(ROOT)): set(names_in(path.read_text())) for path in paths}


def own_options(kind):
    """Those of several words: `labels` or `unit` mean other things too."""
    keys = evaluator_class(kind).Options.model_fields.keys() - Options.model_fields.keys()
    return {key for key in keys if "_" in key}


@pytest.mark.parametrize(
    "source",
    [
        'kind == "segmentation"',
        "from .kinds.segmentation.options import METRICS",
        "from .kinds import segmentation",
        "from .views import SegmentationView",
    ],
)
def test_each_way_of_naming_one_is_found(source):
    assert "segmentation" in names_in(source)


@pytest.mark.parametrize("kind", BUILT_IN)
def test_no_source_names_it_or_its_options(kind, sources):
    assert len(sources) > 100
    forbidden = {kind, *own_options(kind)}
    assert {path: names & forbidden for path, names in sources.items() if names & forbidden} == {}


@pytest.mark.parametrize("kind", BUILT_IN)
def test_no_template_names_it_or_its_options(kind):
    paths = files("templates/**/*", "evaluation/report/templates/*")
    assert len(paths) > 50
    forbidden = re.compile("|".join([kind, *own_options(kind)]), re.IGNORECASE)
    assert [str(path.relative_to(ROOT)) for path in paths if forbidden.search(path.read_text())] == []
