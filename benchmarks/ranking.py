"""Ranking time by field size, scheme and tie rule: `python -m benchmarks.ranking [TEAMS ...]`.

Each entry has 100 cases and 7 metrics, and a fifth of the entries have failures. Times are CPU seconds.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import permutations

import numpy as np
from scipy import stats

from evaluation.ranking import wilcoxon
from evaluation.ranking.order import rank
from evaluation.ranking.records import Contender
from evaluation.ranking.rule import SCHEMES, Rule
from evaluation.ranking.scoring import Scoring
from evaluation.results import Description, Format, Metric

CASES = [f"case{number}" for number in range(100)]
METRICS = [Metric(key=f"m{number}", label=f"M{number}", higher_is_better=False) for number in range(7)]
DESCRIPTION = Description(
    format=Format(kind="benchmark", options={}, cases=CASES),
    metrics=METRICS,
    rank_by="m0",
    tie_breakers=["m1"],
)
RULES = {
    **{scheme: Rule(scheme=scheme) for scheme in SCHEMES},
    "mean, tolerance": Rule(tolerance=0.05),
    "mean, statistical": Rule(ties="statistical"),
    "mean rank over 7 metrics": Rule(metrics=[metric.key for metric in METRICS]),
}


def field(teams: int) -> list[Contender]:
    random = np.random.default_rng(0)
    values = random.lognormal(random.normal(0, 0.3, (teams, 1, 1)), 0.3, (teams, len(CASES), len(METRICS)))
    values[::5, :2] = 20
    keys = [metric.key for metric in METRICS]
    return [
        Contender(
            id=str(team),
            cases={case: dict(zip(keys, row, strict=True)) for case, row in zip(CASES, rows, strict=True)},
            failures=[] if team % 5 else CASES[:2],
        )
        for team, rows in enumerate(values.tolist())
    ]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def scipy_p_values(losses: np.ndarray) -> None:
    first, second = np.array(list(permutations(range(len(losses)), 2))).T
    stats.wilcoxon(
        losses[first], losses[second], correction=True, alternative="less", method="approx", axis=1
    )


def main(sizes: list[int]) -> None:
    print(f"{'teams':>5}  {'rule':<26}{'ranks':>8}{'with uncertainty':>18}")
    for teams in sizes:
        entries = field(teams)
        for name, rule in RULES.items():
            ranking = partial(rank, entries, rule.resolve(DESCRIPTION), Scoring.of(DESCRIPTION))
            live, frozen = seconds(ranking), seconds(partial(ranking, uncertainty=True))
            print(f"{teams:>5}  {name:<26}{live:>8.3f}{frozen:>18.3f}", flush=True)

    losses = np.random.default_rng(0).normal(size=(100, len(CASES)))
    ours, theirs = seconds(partial(wilcoxon.p_values, losses)), seconds(partial(scipy_p_values, losses))
    print(f"p-values of 100 teams: {ours:.3f} s; SciPy, all pairs in one call: {theirs:.3f} s")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1000])
