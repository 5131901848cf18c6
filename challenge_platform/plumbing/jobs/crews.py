"""A worker's processes form crews, and each crew takes only its own kinds of job.

Most jobs go to the crew that is named after their lane. Those that someone is watching for have a crew to
themselves, so that they never wait for a score.
"""

from .models import Lane

CHECKS = "checks"
STANDINGS = "standings"


def crew_sizes(lane: str, processes: int) -> dict[str, int]:
    """How many processes each of the lane's crews has."""
    sizes = {str(lane): processes}
    if lane == Lane.SCORING:
        sizes[CHECKS] = max(processes, 2)  # so that one large file cannot hold up all checks
        sizes[STANDINGS] = 1
    return sizes


def crews_of(lane: str) -> list[str]:
    return list(crew_sizes(lane, processes=1))


def lane_of(crew: str) -> Lane:
    return next(lane for lane in Lane if crew in crews_of(lane))
