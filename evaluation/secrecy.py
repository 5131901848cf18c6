"""What may be told of a result while its reference is secret. It needs no NumPy."""

from collections.abc import Mapping

from .results import Agreement, Description, Result, Summary

DIGITS = 4  # a score with all its digits can spell out the truth
SMALLEST_SUBGROUP = 20
FEWEST_FOR_AGREEMENT = 5

Groups = Mapping[str, Mapping[str, Summary]]  # group -> metric


def rounded(value: float) -> float:
    """
    >>> rounded(0.987654), rounded(123456.0)
    (0.9877, 123500.0)
    """
    return float(f"{value:.{DIGITS}g}") + 0.0  # adding 0 turns -0 into 0


def rounded_scores(scores: Mapping[str, float | None]) -> dict[str, float | None]:
    return {key: None if value is None else rounded(value) for key, value in scores.items()}


def without_cases(result: Result, description: Description) -> Result:
    """No case's name with a value, no small subgroup, and no number with all its digits."""
    cases = len(description.format.cases)
    strata = {}
    for column, groups in result.strata.items():
        large = _large_groups(groups, cases)
        if large:
            strata[column] = large
    return Result(
        kind=result.kind,
        evaluator_version=result.evaluator_version,
        options=result.options,
        scores=rounded_scores(result.scores),
        sd=rounded_scores(result.sd),
        cases={},
        raters=_large_groups(result.raters),
        labels=_large_groups(result.labels),
        strata=strata,
        agreement=without_experts(result).agreement,
        warnings=result.warnings,
    )


def without_experts(result: Result) -> Result:
    """A team knows its own measurements, so the agreement over a few cases tells it the experts'."""
    agreement = {
        measurement: {rater: _blurred(own) for rater, own in raters.items()}
        for measurement, raters in result.agreement.items()
    }
    return result.model_copy(update={"agreement": agreement})


def _blurred(agreement: Agreement) -> Agreement:
    figures = agreement.model_dump(exclude={"n"})
    if agreement.n < FEWEST_FOR_AGREEMENT:
        figures = dict.fromkeys(figures)
    return Agreement(n=agreement.n, **rounded_scores(figures))


def _size(summaries: Mapping[str, Summary]) -> int:
    return max((summary.n for summary in summaries.values()), default=0)


def _large_groups(groups: Groups, cases: int | None = None) -> dict[str, dict[str, Summary]]:
    """`cases` is given where the groups divide them.

    Then what is left out must be no small group either: its score follows from the others and the whole.
    """
    by_size = sorted(groups, key=lambda name: _size(groups[name]))
    shown = [name for name in by_size if _size(groups[name]) >= SMALLEST_SUBGROUP]
    if cases is not None:
        rest = cases - sum(_size(groups[name]) for name in shown)
        if 0 < rest < SMALLEST_SUBGROUP:
            shown = shown[1:]
    return {name: _rounded_group(summaries) for name, summaries in groups.items() if name in shown}


def _rounded_group(summaries: Mapping[str, Summary]) -> dict[str, Summary]:
    return {
        key: Summary(n=summary.n, **rounded_scores(summary.model_dump(exclude={"n"})))
        for key, summary in summaries.items()
        if summary.n >= SMALLEST_SUBGROUP
    }
