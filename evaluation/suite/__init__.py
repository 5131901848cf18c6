"""What every kind of task owes, built in or installed, as checks that run on the kind's own samples."""

import tempfile
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from ..samples import Sample
from . import files, hooks, leaks, scores
from .trial import Fault, Trial

__all__ = ["CHECKS", "Sample", "check_kind", "faults_of"]

CHECKS: list[Callable[[Trial], None]] = [
    files.example_passes_the_check,
    files.check_and_score_refuse_alike,
    files.damaged_reference_is_refused,
    files.unused_files_are_named,
    scores.metrics_are_declared,
    scores.results_are_plain_json,
    scores.scoring_is_repeatable,
    scores.perfect_entry_is_best_everywhere,
    scores.flawed_entry_is_worse,
    scores.reducers_agree_with_cases_written_out,
    scores.publication_verifies,
    leaks.teams_see_nothing_of_the_truth,
    leaks.telling_values_are_secret,
    leaks.truth_is_searched_for,
    hooks.plots_and_pictures_are_drawn,
    hooks.protocols_are_valid,
    hooks.set_up_knows_its_own_files,
]


def check_kind(samples: Sequence[Sample]) -> None:
    """Run every check on every sample. Raises `AssertionError`, which lists all that failed."""
    if not samples:
        raise AssertionError("There is no sample to check.")
    lines = []
    for sample in samples:
        for check, fault in faults_of(sample).items():
            lines.append(f"{sample.name}: {check}: {fault}")
    if lines:
        raise AssertionError("\n".join(lines))


def faults_of(sample: Sample) -> dict[str, str]:
    """What is wrong, by the name of the check that found it. Raises `Refused` for an unusable reference."""
    faults = {}
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(sample, Path(folder))
        for check in CHECKS:
            try:
                check(trial)
            except Fault as fault:
                faults[check.__name__] = str(fault)
            except Exception:  # a crash of the kind's, which must not hide what the other checks find
                faults[check.__name__] = traceback.format_exc()
    return faults
