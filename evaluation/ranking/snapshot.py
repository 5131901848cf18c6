"""The document that a freeze stores, and the publication that wraps it.

A publication is public and permanent. It names teams, never people. It leaves out the methods' measurements,
their agreement with the experts and the places of their errors, from which the reference could be worked out.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from evaluation.results import Description, Metric, Record

from . import wording
from .records import Contender, Ranking, Row
from .rule import Counts, ResolvedRule, Rule


class Method(Record):
    name: str = ""
    automation: Literal["automatic", "semi-automatic", ""] = ""
    run_time: str = ""
    software: str = ""
    hardware: str = ""


class Entry(Contender):
    """Made by `Entry.of(id, result, team=..., ...)`, which copies only what may be published."""

    team: str
    affiliations: list[str] = []
    commercial: bool = False
    disclosure: str = ""
    method: Method = Method()
    confirmed_at: AwareDatetime | None = None  # None where files are ranked with no site
    sha256: str = ""


class Disqualified(Record):
    id: str
    team: str
    reason: str


class Participation(Record):
    """Counts of teams, but for `submissions`. None where it is not known."""

    registered: int | None = None
    approved: int | None = None
    downloaded: int | None = None
    submitted: int | None = None
    submissions: int | None = None


class RuleChange(Record):
    at: AwareDatetime
    description: str


class Award(Record):
    title: str
    places: int = Field(ge=1)  # it goes to every entry whose rank is at most this
    certificate: bool = False


class Snapshot(Record):
    format_version: Literal[1] = 1
    challenge: str
    task: str
    phase: str
    frozen_at: AwareDatetime
    rule: ResolvedRule
    counts: Counts | None = None  # None where files are ranked with no site
    metrics: list[Metric]
    kind: str
    evaluator_version: str
    options: dict[str, Any]
    reference_sha256: str
    cases: list[str]
    entries: list[Entry]  # earliest first
    ranking: Ranking
    disqualified: list[Disqualified] = []
    participation: Participation = Participation()
    rule_changes: list[RuleChange] = []
    awards: list[Award] = []

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        ids = Counter(entry.id for entry in self.entries)
        if len(ids) < len(self.entries) or ids != Counter(row.id for row in self.ranking.rows):
            raise ValueError("each entry needs an id of its own, and one row in the ranking")
        if unknown := {*self.rule.metrics, *self.rule.tie_breakers} - {m.key for m in self.metrics}:
            raise ValueError(f"the rule names unknown metrics: {', '.join(sorted(unknown))}")
        for entry in self.entries:
            if entry.cases.keys() != set(self.cases) or not entry.cases.keys() >= set(entry.failures):
                raise ValueError(f"entry {entry.id} was scored on other cases than the reference's")
        return self

    @classmethod
    def freeze(cls, description: Description, rule: Rule, entries: Sequence[Entry], **fields: Any) -> Self:
        """Rank the entries, earliest first, with uncertainty. `fields` are the snapshot's other fields."""
        from .order import rank

        resolved = rule.resolve(description)
        return cls(
            rule=resolved,
            metrics=description.metrics,
            kind=description.format.kind,
            options=description.format.options,
            cases=description.format.cases,
            entries=list(entries),
            ranking=rank(entries, resolved, description.metrics, uncertainty=True),
            **fields,
        )

    @property
    def rule_metrics(self) -> list[Metric]:
        """Those that the rule ranks by, and then its tie-breakers."""
        by_key = {metric.key: metric for metric in self.metrics}
        return [by_key[key] for key in dict.fromkeys(self.rule.metrics + self.rule.tie_breakers)]

    @property
    def can_fail(self) -> bool:
        return self.kind == "segmentation" or any(entry.failures for entry in self.entries)

    @property
    def statement(self) -> str:
        return wording.statement(self.rule, self.metrics, failures=self.can_fail, counts=self.counts)

    def standings(self) -> list[tuple[Row, Entry]]:
        entries = {entry.id: entry for entry in self.entries}
        return [(row, entries[row.id]) for row in self.ranking.rows]

    def awards_for(self, row: Row) -> list[Award]:
        return [award for award in self.awards if row.rank is not None and row.rank <= award.places]


class Publication(Record):
    format_version: Literal[1] = 1
    version: int = Field(ge=1)
    published_at: AwareDatetime
    correction: str = ""  # why this version replaces the one before
    content_hash: str
    snapshot: Snapshot

    @classmethod
    def of(cls, snapshot: Snapshot, **fields: Any) -> Self:
        """`fields` are `version`, `published_at` and `correction`. `model_dump_json()` is the file."""
        publication = cls(snapshot=snapshot, content_hash="", **fields)
        publication.content_hash = content_hash(publication.model_dump(mode="json"))
        return publication


def content_hash(document: dict[str, Any]) -> str:
    """SHA-256 of a publication's JSON without its hash. Spacing, key order and 1 against 1.0 do not count."""
    content = _canonical({key: value for key, value in document.items() if key != "content_hash"})
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _canonical(value: Any) -> Any:
    # Databases and other JSON tools write 1.0 as 1, and 1e22 in full.
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return float(value) + 0.0 if type(value) in (int, float) else value
