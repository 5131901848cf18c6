"""From per-case values to the one score that orders the entries."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from evaluation.problems import Problem, Refused
from evaluation.results import Metric

from . import samples, wilcoxon
from .records import Contender
from .rule import ResolvedRule


class Field:
    """The entries' per-case values. Here every value and score is a loss: lower is better."""

    def __init__(self, entries: Sequence[Contender], metrics: Sequence[Metric]) -> None:
        self.metrics = {metric.key: metric for metric in metrics}
        self.failed = np.array([bool(entry.failures) for entry in entries])
        # By name, so that the resamples do not depend on the order in which cases were stored.
        self.cases = sorted({case for entry in entries for case in entry.cases})
        if not self.cases:
            raise Refused(Problem(message="There are no cases to rank by"))
        table = np.array([self._values(entry) for entry in entries], dtype=float)
        table = table.reshape(len(entries), len(self.cases), len(metrics))
        self.losses = {key: table[:, :, k] * self.sign(key) for k, key in enumerate(self.metrics)}

    def _values(self, entry: Contender) -> list:
        pick = itemgetter(*self.metrics)
        try:
            return [pick(entry.cases[case]) for case in self.cases]
        except KeyError as missing:
            message = f"Only complete results can be ranked, and entry {entry.id} has no value for {missing}"
            raise Refused(Problem(message=message)) from None

    def sign(self, key: str) -> int:
        return -1 if self.metrics[key].higher_is_better else 1

    def over_cases(self, key: str, weights: np.ndarray) -> np.ndarray:
        """A metric's own score: its mean, or its maximum."""
        if self.metrics[key].over_cases == "max":
            return self.sign(key) * samples.maxima(self.sign(key) * self.losses[key], weights)
        return samples.means(self.losses[key], weights)

    def scores(self, rule: ResolvedRule, weights: np.ndarray) -> np.ndarray:
        # Case ranks and wins are pooled over the metrics. Ranking them per metric first would let one entry's
        # blank case reorder two others, to its own gain.
        losses = [self.losses[key] for key in rule.metrics]
        match rule.scheme:
            case "mean_rank":
                ranks = np.sum([samples.ranks(each.T).T for each in losses], axis=0, dtype=float)
                return samples.means(ranks, weights) / len(losses)
            case "significant_wins":
                return -np.sum([wilcoxon.wins(each, weights) for each in losses], axis=0, dtype=float)
            case "median":
                by_metric = [samples.medians(each, weights) for each in losses]
            case "mean":
                by_metric = [self.over_cases(key, weights) for key in rule.metrics]
        if len(by_metric) == 1:
            return by_metric[0]
        return np.sum([samples.ranks(score) for score in by_metric], axis=0) / len(by_metric)

    def shown(self, rule: ResolvedRule, scores: np.ndarray) -> list[float]:
        """Scores the way up that people read them: Dice and wins are positive."""
        shown = scores * self.sign(rule.metrics[0]) if rule.in_metric_units else np.abs(scores)
        return (shown + 0.0).tolist()  # adding 0 turns -0 into 0
