"""Everything that a report is written from."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from evaluation.ranking.order import compare
from evaluation.ranking.records import Row
from evaluation.ranking.rule import ResolvedRule, alternatives
from evaluation.ranking.snapshot import Entry, Snapshot
from evaluation.results import Description, Metric, Result
from evaluation.views import View

Viewer = Callable[[str, str], View | None]  # (case, entry id); None if the evaluator draws nothing
BASELINES_DRAWN = 3


@dataclass
class Competitor:
    name: str  # unique within the report
    row: Row
    entry: Entry
    result: Result


class Study:
    def __init__(
        self, snapshot: Snapshot, description: Description, results: Mapping[str, Result], view: Viewer | None
    ) -> None:
        self.snapshot, self.description, self.view = snapshot, description, view
        self.rule, self.metrics = snapshot.rule, snapshot.metrics
        self.competitors: list[Competitor] = []
        seen: Counter[str] = Counter()
        for row, entry in snapshot.standings():
            name = entry.team
            if entry.baseline and "baseline" not in name.lower():
                name += " (baseline)"
            seen[name] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            self.competitors.append(Competitor(name, row, entry, results[entry.id]))
        self.ranked = [each for each in self.competitors if not each.entry.baseline]

    def metric(self, key: str) -> Metric:
        return next(metric for metric in self.metrics if metric.key == key)

    @property
    def lead_metric(self) -> Metric:
        return self.metric(self.rule.metrics[0])

    @property
    def any_failures(self) -> bool:
        return any(each.entry.failures for each in self.competitors)

    @cached_property
    def other_rankings(self) -> list[tuple[ResolvedRule, dict[str, int]]]:
        """Ranks by entry id under the rule used, and then under each alternative."""
        rules = alternatives(self.rule, self.description)
        return list(zip(rules, compare(self.snapshot.entries, rules, self.metrics), strict=True))

    def leading(self, room: int) -> tuple[list[Competitor], str]:
        """The entries for a figure with room for so many, and a sentence for its caption if some are cut."""
        if len(self.competitors) <= room:
            return self.competitors, ""
        baselines = [each for each in self.competitors if each.entry.baseline][
            : min(BASELINES_DRAWN, room // 4)
        ]
        ranked = self.ranked[: room - len(baselines)]
        ids = {each.entry.id for each in ranked + baselines}
        return [each for each in self.competitors if each.entry.id in ids], self.cut(len(ranked))

    def cut(self, shown: int) -> str:
        total = len(self.ranked)
        return f" The first {shown} of {total:,} ranked entries are shown." if shown < total else ""
