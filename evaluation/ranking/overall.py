"""One ranking across tasks."""

from bisect import bisect_left
from collections.abc import Mapping

from .records import OverallRow


def overall(tasks: Mapping[str, Mapping[str, int]]) -> list[OverallRow]:
    """The mean of each team's ranks, from task -> team -> rank.

    A team that skips a task is placed just behind all who entered it. A task that nobody entered is left out.
    """
    tasks = {task: ranks for task, ranks in tasks.items() if ranks}
    teams = dict.fromkeys(team for ranks in tasks.values() for team in ranks)
    counted = {
        team: {task: ranks.get(team, len(ranks) + 1) for task, ranks in tasks.items()} for team in teams
    }
    totals = sorted(sum(ranks.values()) for ranks in counted.values())
    rows = [
        OverallRow(
            team=team,
            rank=bisect_left(totals, sum(ranks.values())) + 1,
            mean_rank=sum(ranks.values()) / len(ranks),
            ranks=ranks,
            skipped=[task for task in tasks if team not in tasks[task]],
        )
        for team, ranks in counted.items()
    ]
    return sorted(rows, key=lambda row: row.rank)
