"""A rule and its effects in plain English, for boards, the terminal and the report."""

from collections.abc import Sequence

from evaluation.results import Metric

from .records import ALPHA, RESAMPLES, Row
from .rule import ResolvedRule

OVERALL = (
    "Teams are ranked by the mean of their ranks in the tasks. "
    "A team that skips a task is placed just behind all who entered it."
)


def listing(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def heading(metric: Metric) -> str:
    return f"{metric.label} ({metric.unit})" if metric.unit else metric.label


def statement(rule: ResolvedRule, metrics: Sequence[Metric], *, failures: bool = True) -> str:
    """The whole rule. Pass `failures=False` for a task in which no case can fail."""
    ranked, breakers = _named(rule.metrics, metrics), _named(rule.tie_breakers, metrics)
    sentences = [_ordering(rule, ranked), _tie(rule, ranked)]
    if breakers:
        order = ", then by ".join(f"{_over_cases(metric)} ({_direction(metric)})" for metric in breakers)
        sentences.append(f"Tied entries are ordered by {order}, and share a rank if still equal.")
    else:
        sentences.append("Tied entries share a rank.")
    if failures:
        loses = "" if rule.ties == "exact" else ", and an entry with one loses its ties to entries with none"
        sentences.append(f"A failed case counts with the worst possible value{loses}.")
    return " ".join(sentences)


def short_name(rule: ResolvedRule, metrics: Sequence[Metric]) -> str:
    """A few words that tell one rule from its alternatives: "Mean Dice, ties within 5%"."""
    ranked = _named(rule.metrics, metrics)
    name = score_name(rule, metrics)
    if len(ranked) > 1:
        name += " over " + (
            listing([m.label for m in ranked]) if len(ranked) < 4 else f"{len(ranked)} metrics"
        )
    elif not rule.in_metric_units:
        name += f" by {ranked[0].label}"
    if rule.tolerance is not None:
        return f"{name}, ties within {_percent(rule.tolerance)}"
    return f"{name}, {rule.ties} ties"


def score_name(rule: ResolvedRule, metrics: Sequence[Metric]) -> str:
    """What `Row.score` is, as a column's heading."""
    first = _named(rule.metrics, metrics)[0]
    if len(rule.metrics) > 1:
        return "Mean rank"
    name = {
        "mean": _over_cases(first),
        "median": f"median {first.label}",
        "mean_rank": "mean case rank",
        "significant_wins": "significant wins",
    }[rule.scheme]
    return name[0].upper() + name[1:]


def tie_note(row: Row, metrics: Sequence[Metric]) -> str:
    """Why a row's place does not follow from its score alone; empty if it does."""
    if row.lost_ties:
        return "Lost a tie because of failed cases"
    return f"Tie broken by {_named([row.tie_break], metrics)[0].label}" if row.tie_break else ""


def interval(row: Row) -> str:
    if row.interval is None:
        return ""
    return "–".join(str(end) for end in dict.fromkeys(row.interval))


def _named(keys: Sequence[str], metrics: Sequence[Metric]) -> list[Metric]:
    by_key = {metric.key: metric for metric in metrics}
    return [by_key[key] for key in keys]


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.10g}%"


def _direction(metric: Metric) -> str:
    return f"{'higher' if metric.higher_is_better else 'lower'} is better"


def _over_cases(metric: Metric) -> str:
    return f"{'mean' if metric.over_cases == 'mean' else 'largest'} {metric.label}"


def _ordering(rule: ResolvedRule, ranked: list[Metric]) -> str:
    first, several = ranked[0], len(ranked) > 1
    label = "that metric" if several else f"{first.label} ({_direction(first)})"
    own = "score in" if several else "mean" if first.over_cases == "mean" else "largest"
    by = {
        "mean": f"their {own} {label} over all cases",
        "median": f"their median {'of ' if several else ''}{label} over all cases",
        "mean_rank": f"the mean of the ranks that {label} gives them within each case",
        "significant_wins": f"how many others they beat in {label}, by a one-sided paired Wilcoxon "
        f"signed-rank test at {_percent(ALPHA)}, unadjusted",
    }[rule.scheme]
    if not several:
        return f"Entries are ranked by {by}."
    names = listing([f"{metric.label} ({_direction(metric)})" for metric in ranked])
    return f"For each of {names}, entries are ranked by {by}. The mean of those ranks gives the order."


def _tie(rule: ResolvedRule, ranked: list[Metric]) -> str:
    if rule.ties == "exact":
        return "Only equal scores tie."
    start = "Going down the list, entries tie with the best one not yet placed while"
    if rule.tolerance is not None:
        return f"{start} their score is within {_percent(rule.tolerance)} of its score."
    return (
        f"{start} the 95% interval of their difference from it in {listing([_over_cases(m) for m in ranked])} "
        f"includes 0 (paired bootstrap, {RESAMPLES:,} resamples, seed {rule.seed})."
    )
