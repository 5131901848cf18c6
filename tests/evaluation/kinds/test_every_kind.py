"""Each built-in kind passes the suite, on the samples in its own folder."""

from importlib import import_module

import pytest

from evaluation.kinds import BUILT_IN
from evaluation.suite import check_kind


@pytest.mark.parametrize("kind", BUILT_IN)
def test_it_passes_the_suite(kind):
    check_kind(import_module(f"evaluation.kinds.{kind}.samples").SAMPLES)
