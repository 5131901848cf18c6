"""What goes into a ranking, and what comes out."""

from typing import Any, Self

from evaluation.results import CaseValues, Record, Result

RESAMPLES = 1000
TAIL = 25  # the resamples left out at each end of a 95% interval
ALPHA = 0.05


class Contender(Record):
    id: str
    cases: CaseValues  # every case, with the failures at their worst values
    failures: list[str] = []
    baseline: bool = False

    @classmethod
    def of(cls, id: str, result: Result, **fields: Any) -> Self:
        return cls(id=id, cases=result.ranked_cases(), failures=result.failures, **fields)


class Row(Record):
    id: str
    rank: int | None  # None for a baseline
    score: float | None  # what the scheme orders by; None for a baseline where that depends on the others
    values: dict[str, float]  # every metric over all cases, with the failures at their worst values
    tie_break: str | None = None  # the metric that decided this place among tied entries
    lost_ties: bool = False  # placed behind a worse score, because an entry with failures loses its ties
    interval: tuple[int, int] | None = None  # 95% of the resampled ranks
    frequencies: list[tuple[int, int]] = []  # (rank, resamples that gave it)


class Tau(Record):
    """Kendall's tau-b between the ranking and that of each resample."""

    mean: float
    median: float
    lower_quartile: float
    upper_quartile: float


class Uncertainty(Record):
    resamples: int
    tau: Tau | None  # None if every entry shares one rank
    # metric -> a string for each ranked row, whose character j is 1 if it is significantly better than row j
    significance: dict[str, list[str]]


class Ranking(Record):
    rows: list[Row]  # best first; a baseline stands where its first metric would put it
    uncertainty: Uncertainty | None = None

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank is not None]


class OverallRow(Record):
    team: str
    rank: int
    mean_rank: float
    ranks: dict[str, int]  # task -> the rank that counted
    skipped: list[str]
