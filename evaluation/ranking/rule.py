"""The ranking rule, as an organizer writes it and as it applies to one reference."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from evaluation.problems import Problem, Refused, listing, refusal
from evaluation.results import Description, Metric, Record

Scheme = Literal["mean", "median", "mean_rank", "significant_wins"]
Ties = Literal["exact", "tolerance", "statistical"]
Counts = Literal["best", "latest"]  # which of a team's entries
Tolerance = Annotated[float, Field(gt=0, lt=1)]  # a fraction of the better score
Seed = Annotated[int, Field(ge=0, lt=2**32)]

SCHEMES: dict[Scheme, str] = {
    "mean": "Mean over cases",
    "median": "Median over cases",
    "mean_rank": "Rank within each case, then mean",
    "significant_wins": "Significant wins",
}
TIES: dict[Ties, str] = {
    "exact": "Exact ties",
    "tolerance": "Ties within a tolerance",
    "statistical": "Statistical ties",
}
DEFAULT_TOLERANCE = 0.01


class ResolvedRule(Record, frozen=True):
    """A rule with nothing left to a default: what a ranking uses and a snapshot stores."""

    scheme: Scheme
    metrics: list[str] = Field(min_length=1)
    tie_breakers: list[str]
    ties: Ties
    tolerance: Tolerance | None = None
    seed: Seed = 0

    @model_validator(mode="after")
    def _tolerance_goes_with_its_rule(self) -> Self:
        if (self.ties == "tolerance") != (self.tolerance is not None):
            raise ValueError('a tolerance and ties = "tolerance" go together')
        return self

    @property
    def in_metric_units(self) -> bool:
        """Whether the score is a value of the metric, and not a rank or count that depends on others."""
        return len(self.metrics) == 1 and self.scheme in ("mean", "median")

    @property
    def score_is_a_value(self) -> bool:
        """Whether `Row.score` only repeats one of `Row.values`, so that a table needs no column for it."""
        return len(self.metrics) == 1 and self.scheme == "mean"

    def shown(self, metrics: Sequence[Metric]) -> list[Metric]:
        """A board's columns: what ranks, the tie-breakers, and the rest but for single labels'."""
        by_key = {metric.key: metric for metric in metrics}
        whole = [metric.key for metric in metrics if not metric.part]
        return [by_key[key] for key in dict.fromkeys(self.metrics + self.tie_breakers + whole)]

    def as_rule(self) -> "Rule":
        return Rule.model_validate(self.model_dump())


class Rule(Record, frozen=True):
    """What is left unset takes the reference's default. Store it as `model_dump(exclude_none=True)`."""

    scheme: Scheme | None = Field(default=None, description="How cases become one score.")
    metrics: Annotated[list[str], Field(min_length=1)] | None = Field(
        default=None, description="What ranks. With several, the mean of their ranks does."
    )
    tie_breakers: list[str] | None = Field(
        default=None, description="What orders tied entries, in turn. With none, they share a rank."
    )
    ties: Ties | None = Field(default=None, description="When two entries tie.")
    tolerance: Tolerance | None = Field(default=None, description="Tie within this share: 0.15 is 15%.")
    seed: Seed | None = Field(default=None, description="Of the bootstrap; 0 unless set.")

    @field_validator("metrics", "tie_breakers")
    @classmethod
    def _each_once(cls, keys: list[str] | None) -> list[str] | None:
        if keys and len(set(keys)) < len(keys):
            raise ValueError("name each metric once")
        return keys

    @model_validator(mode="after")
    def _tolerance_goes_with_its_rule(self) -> Self:
        if self.tolerance is not None and self.ties not in (None, "tolerance"):
            raise ValueError(f'a tolerance has no effect with ties = "{self.ties}"')
        return self

    def resolve(self, description: Description) -> ResolvedRule:
        """Fill in the defaults. Raises `Refused` if the rule does not fit the task's metrics."""
        known = {metric.key: metric for metric in description.metrics}
        unknown = [key for key in (self.metrics or []) + (self.tie_breakers or []) if key not in known]
        if unknown:
            message = "The ranking rule names a metric that this task does not have"
            expected = f"one of {listing(known)}"
            raise Refused(*(Problem(message=message, expected=expected, found=key) for key in unknown))

        default = Rule.model_validate(description.rule)
        scheme = self.scheme or default.scheme or "mean"
        metrics = self.metrics or [key for key in default.metrics or [] if key in known]
        metrics = metrics or [description.rank_by]
        of_whole_set = [key for key in metrics if not known[key].is_per_case]
        if of_whole_set and scheme != "mean":
            raise refusal(
                f"The scheme {scheme} needs a value for each case, and {listing(of_whole_set)} has one only "
                "for the whole set",
                expected="the scheme mean, or another metric",
            )

        tie_breakers = self.tie_breakers
        if tie_breakers is None:
            usual = description.tie_breakers if default.tie_breakers is None else default.tie_breakers
            tie_breakers = [key for key in usual if key in known and [key] != metrics]
        by_one_mean = scheme == "mean" and len(metrics) == 1
        ties = self._own_ties()
        tolerance = self.tolerance
        # A protocol's tie rule was chosen for its own score, and says little about another.
        if scheme == (default.scheme or "mean") and metrics == (default.metrics or [description.rank_by]):
            ties = ties or default._own_ties()
            tolerance = tolerance or default.tolerance
        if ties is None:
            ties = "statistical" if description.statistical_ties and by_one_mean else "exact"
        return ResolvedRule(
            scheme=scheme,
            metrics=metrics,
            tie_breakers=tie_breakers,
            ties=ties,
            tolerance=(tolerance or DEFAULT_TOLERANCE) if ties == "tolerance" else None,
            seed=self.seed or 0,
        )

    def _own_ties(self) -> Ties | None:
        return self.ties if self.tolerance is None else "tolerance"


def alternatives(rule: ResolvedRule, description: Description) -> list[ResolvedRule]:
    """`rule` first, then the rules that differ from it in one choice: scheme, tie rule or metric."""
    exact = {"ties": "exact", "tolerance": None}
    used = rule.metrics + rule.tie_breakers
    keys = [metric.key for metric in description.metrics if not metric.part or metric.key in used]
    together = [key for key in keys if key in used]
    per_case = {metric.key for metric in description.metrics if metric.is_per_case}
    changes: list[dict] = [
        exact,
        *({"ties": "tolerance", "tolerance": tolerance} for tolerance in (0.01, 0.05, 0.15)),
        {"ties": "statistical", "tolerance": None},
        # A tie rule chosen for one score says little about another, so these use exact ties.
        *({"scheme": scheme} | exact for scheme in SCHEMES),
        *({"metrics": [key], "tie_breakers": [k for k in together if k != key]} | exact for key in keys),
        {"metrics": together} | exact,
        {"metrics": keys} | exact,
    ]
    rules = [rule]
    for change in changes:
        changed = rule.model_copy(update=change)
        applies = changed.scheme == "mean" or per_case.issuperset(changed.metrics)
        if applies and changed not in rules:
            rules.append(changed)
    return rules
