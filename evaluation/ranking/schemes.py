"""From per-case values to the one score that orders the entries."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from evaluation.problems import Problem, Refused
from evaluation.results import Metric

from . import samples, wilcoxon
from .records import Contender
from .rule import ResolvedRule, Scheme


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
        by_metric = [self._score(rule.scheme, key, weights) for key in rule.metrics]
        if len(by_metric) == 1:
            return by_metric[0]
        return np.sum([samples.ranks(score) for score in by_metric], axis=0) / len(by_metric)

    def _score(self, scheme: Scheme, key: str, weights: np.ndarray) -> np.ndarray:
        match scheme:
            case "mean":
                return self.over_cases(key, weights)
            case "median":
                return samples.medians(self.losses[key], weights)
            case "mean_rank":
                return samples.means(samples.ranks(self.losses[key].T).T.astype(float), weights)
            case "significant_wins":
                return -wilcoxon.wins(self.losses[key], weights).astype(float)

    def shown(self, rule: ResolvedRule, scores: np.ndarray) -> list[float]:
        """Scores the way up that people read them: Dice and wins are positive."""
        shown = scores * self.sign(rule.metrics[0]) if rule.in_metric_units else np.abs(scores)
        return (shown + 0.0).tolist()  # adding 0 turns -0 into 0
